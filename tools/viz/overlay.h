// Turns a table of keypoints or tracks into the marks of each frame. Errors name the table.
#pragma once

#include "common/batch/batch.h"
#include "common/io/text/table_rows.h"
#include "tools/viz/canvas.h"

typedef struct Overlay Overlay;

// `table` has read its header, and must outlast the overlay. `tail` is the number of earlier frames
// that a track shows.
Overlay *overlay_create(Table *table, const char *name, size_t tail, const Palette *palette,
                        Error *error) MUST_CHECK;
void overlay_destroy(Overlay *overlay);

// Whether the table's rows start after frame 0.
bool overlay_starts_late(const Overlay *overlay);

// Says that the run has one picture, which takes a table of one frame whatever its number.
void overlay_expect_one_picture(Overlay *overlay);

// Appends the Marks of an item to its records. Items come in order, but some may be left out.
bool overlay_mark(Overlay *overlay, Item *item, Error *error) MUST_CHECK;

// Fails if the table has rows for frames that were not given.
bool overlay_check_end(const Overlay *overlay, Error *error) MUST_CHECK;
