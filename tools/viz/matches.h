// Draws a table of matches as lines between its two pictures, side by side. The table is read a
// pair at a time. Errors name it.
#pragma once

#include "common/batch/batch.h"
#include "common/io/text/table_rows.h"
#include "tools/viz/canvas.h"

typedef struct {
    MatchRows rows;
    const char *name;
    const Palette *palette;
} MatchTable;

// `table` has read its header, and must outlast `matches`.
bool matches_start(MatchTable *matches, Table *table, const char *name, const Palette *palette,
                   Error *error) MUST_CHECK;

// Appends the Marks of an item to its records. Items come in order, but some may be left out.
bool matches_mark(MatchTable *matches, Item *item, Error *error) MUST_CHECK;

// Fails if the table has rows for pairs that were not given.
bool matches_check_end(const MatchTable *matches, Error *error) MUST_CHECK;
