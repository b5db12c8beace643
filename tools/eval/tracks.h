// Scores a table of tracks against true flow, a step from one frame to the next at a time. Errors
// give the cause alone.
#pragma once

#include "common/base/image.h"
#include "common/io/point_rows.h"
#include "tools/eval/tally.h"

// A zeroed one may be freed.
typedef struct {
    PointRows rows;
    Buffer before, after; // the PointRows of the last step's two frames, by id
    size_t steps;
} Tracks;

bool table_holds_tracks(const Table *table);

// `table` has read its header, and must outlast `tracks`.
bool tracks_start(Tracks *tracks, Table *table, Error *error) MUST_CHECK;
void tracks_free(Tracks *tracks);

// `kept` is the region, and is empty for none.
bool tracks_score_step(Tracks *tracks, const Image *flow, const Image *kept,
                       const Thresholds *thresholds, Tally *tally, Error *error) MUST_CHECK;

// Fails if the table goes on beyond the truth.
bool tracks_check_end(const Tracks *tracks, Error *error) MUST_CHECK;
