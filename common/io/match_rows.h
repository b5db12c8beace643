// The rows of a table of matches, in the order of their pairs. Errors give the cause alone.
#pragma once

#include "common/io/points.h"
#include "common/io/table.h"

typedef struct {
    Table *table;
    size_t pair_column, coordinate_columns[4];
    bool has_row;      // the table stands on a row that is still to be taken
    size_t row_pair;   // of that row
    size_t pairs_read; // kept by the caller
} MatchRows;

// Whether a header names xa, ya, xb and yb.
bool table_holds_matches(const Table *table);

// `table` has read its header, and must outlast `rows`.
bool match_rows_start(MatchRows *rows, Table *table, Error *error) MUST_CHECK;

bool match_rows_get(const MatchRows *rows, Point *a, Point *b, Error *error) MUST_CHECK;
bool match_rows_advance(MatchRows *rows, Error *error) MUST_CHECK;

// Fails if rows are left when the pairs of pictures are over.
bool match_rows_check_end(const MatchRows *rows, Error *error) MUST_CHECK;
