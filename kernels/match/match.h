// Exact nearest neighbours between two sets of descriptors, with a cross-check and the ratio test
// (Lowe, "Distinctive Image Features from Scale-Invariant Keypoints", 2004). All arithmetic is on
// integers and ties go to the lower index, so every back end gives the same bytes.
#pragma once

#include "kernels/device/device.h"

BEGIN_C_API

// The value is a descriptor's size in bytes.
typedef enum {
    MATCH_256_BITS = 32,  // by Hamming distance
    MATCH_512_BITS = 64,  // likewise
    MATCH_128_BYTES = 128 // by L2 distance
} MatchKind;

enum { MATCH_MAX_COUNT = 1 << 24, MATCH_NONE = -1 };

typedef struct {
    float ratio;        // of the nearest distance to the next, which it must be under; 1: no test
    float max_distance; // or 0 for any
    bool cross_check;   // each of the two must be the other's nearest
} MatchParams;

// Packed descriptors in device memory, starting on a 16-byte bound.
typedef struct {
    const uint8_t *bytes;
    int count;
} MatchSet;

typedef struct {
    int32_t partner;   // an index into the second set, or MATCH_NONE
    uint32_t distance; // squared for L2; 0 without a partner
} Match;

typedef struct MatchPlan MatchPlan;

// For sets of up to `capacity` descriptors.
MatchPlan *match_create(Device *device, const MatchParams *params, MatchKind kind, size_t capacity,
                        Error *error) MUST_CHECK;
void match_destroy(MatchPlan *plan);

// Queues the work. Either set may be empty.
void match_find(MatchPlan *plan, MatchSet a, MatchSet b);

// In device memory: one for each descriptor of `a`.
const Match *match_result(const MatchPlan *plan);

END_C_API
