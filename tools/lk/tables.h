// The two tables of cv-lk, made from an item's TrackRows.
#pragma once

#include "tools/lk/tracker.h"

// Output 0 gets the motion where --motion asks for it. Any other gets the tracks.
bool tables_encode(const void *settings, Item *item, Encoding *encoding, Error *error) MUST_CHECK;
