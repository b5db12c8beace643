// Delimited text: how a line is cut into cells, and how a cell spells a number.
#pragma once

#include "common/base/buffer.h"

#define TABLE_NO_COLUMN SIZE_MAX

enum { ROW_MAX_CELLS = 1024 }; // further cells are ignored

// A zeroed one is empty. Release it by freeing `text`.
typedef struct {
    size_t width;  // in cells
    size_t count;  // of cells, up to the last that is not empty
    size_t indent; // empty cells before the first that is not
    size_t filled; // cells that are not empty
    bool comment;
    char *cells[ROW_MAX_CELLS]; // into `text`, without the spaces and quotes around them
    Buffer text;
} Row;

// A separator of ' ' stands for any run of spaces and tabs. A line that `is_typed` may end in a
// remark, as in `10 20 # the nose`.
bool row_split(Row *row, const char *line, char separator, bool is_typed, Error *error) MUST_CHECK;

// "" beyond the end of the row.
static inline const char *row_cell(const Row *row, size_t column) {
    return column < row->count ? row->cells[column] : "";
}

// Whether a cell is `word`, whatever its case, and the first column that is or TABLE_NO_COLUMN.
bool row_has(const Row *row, size_t column, const char *word);
size_t row_find(const Row *row, const char *word);

size_t row_count_numbers(const Row *row);

// The other of '.' and ',' may separate thousands.
bool cell_parse_number(const char *cell, char decimal_mark, double *value) MUST_CHECK;

// Whether a cell is a number with either decimal mark.
bool cell_is_number(const char *cell);

// '.' or ',' where one of `columns` (NULL for all) is a number with that mark alone, or else 0.
char row_decimal_mark(const Row *row, const size_t *columns, size_t count);

// Whether a cell stands in for a number, as NaN, #N/A and an empty one do.
bool row_lacks_value(const Row *row, size_t column);
