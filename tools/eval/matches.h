// Scores a table of matches against true homographies, a pair at a time. Errors give the cause
// alone.
#pragma once

#include "common/base/image.h"
#include "common/io/homography.h"
#include "common/io/match_rows.h"
#include "tools/eval/tally.h"

// Takes the rows of the next pair. `kept` is the region, and is empty for none.
bool matches_score_pair(MatchRows *matches, const Homography *homography, const Image *kept,
                        const Thresholds *thresholds, Tally *tally, Error *error) MUST_CHECK;
