// The stages of matching: the nearest neighbours, and then which of them are matches.
#pragma once

#include "kernels/device/stage.h"
#include "kernels/match/match_math.h"

// A part is a run of tiles on the GPU. On the CPU, `forward` has one part, and `backward` has one
// for each worker, with the rows that it happened to take.
typedef struct {
    MatchKind kind;
    MatchSet a, b;
    NearestTable forward;  // for each of a, among b
    NearestTable backward; // the reverse, with no parts unless wanted; next_distance may be unset
    uint8_t *unpacked;     // CPU only: twice the bytes of b, in whole tiles
    int *norms;            // CPU only: one for each of b, in whole tiles
} MatchSearchJob;
DECLARE_STAGE(match_search, MatchSearchJob)

typedef struct {
    NearestTable forward, backward;
    MatchRules rules;
    Match *matches;
} MatchChooseJob;
DECLARE_STAGE(match_choose, MatchChooseJob)
