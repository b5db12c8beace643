// Scores a table of matches against true homographies, a pair at a time. Errors give the cause
// alone.
#pragma once

#include "common/batch/frames.h"
#include "tools/eval/tally.h"

// The frames of the first are the pairs. A file of the second holds one matrix.
extern const FrameReader MATCH_READER, HOMOGRAPHY_READER;

// `kept` is the region, and is empty for none.
bool matches_score(const Packet *pair, const Packet *truth, const Image *kept,
                   const Thresholds *thresholds, Tally *tally, Error *error) MUST_CHECK;
