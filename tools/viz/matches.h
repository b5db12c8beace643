// Draws a table of matches as lines between its two pictures, side by side. The table is read a
// pair at a time. Errors name it.
#pragma once

#include "common/cli/item.h"
#include "tools/viz/canvas.h"

typedef struct {
    Table *table;
    const char *name;
    const Palette *palette;
    size_t pair_column, coordinate_columns[4];
    bool has_row; // the table stands on a row that is still to be drawn
    size_t row_pair, pairs_read;
} MatchTable;

// Whether a header names xa, ya, xb and yb.
bool table_holds_matches(const Table *table);

// `table` has read its header, and must outlast `matches`.
bool matches_start(MatchTable *matches, Table *table, const char *name, const Palette *palette,
                   Error *error) MUST_CHECK;

// Appends the Marks of an item to its records. Items come in order, but some may be left out.
bool matches_mark(MatchTable *matches, Item *item, Error *error) MUST_CHECK;

// Fails if the table has rows for pairs that were not given.
bool matches_check_end(const MatchTable *matches, Error *error) MUST_CHECK;
