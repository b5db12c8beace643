// Scores a table of tracks against true flow, a step from one frame to the next at a time. Errors
// give the cause alone.
#pragma once

#include "common/batch/frames.h"
#include "common/io/text/table.h"
#include "tools/eval/tally.h"

// Its frames are the steps.
extern const FrameReader TRACK_READER;

bool tracks_check_columns(const Table *table, Error *error) MUST_CHECK;

// `kept` is the region, and is empty for none.
bool tracks_score(const Packet *packet, const Image *flow, const Image *kept,
                  const Thresholds *thresholds, Tally *tally, Error *error) MUST_CHECK;
