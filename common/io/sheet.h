// Rows of numbers as people and spreadsheets write them. A line such as `10,12` means nothing
// alone, so the separator and the decimal mark are found from the whole text.
#pragma once

#include "common/io/source.h"

enum { SHEET_MAX_CELLS = 1024 }; // further cells of a row are ignored

typedef struct {
    size_t line; // its number in the file
    bool comment;
    size_t count;                       // of cells, up to the last that is not empty
    const char *cells[SHEET_MAX_CELLS]; // trimmed and unquoted, until the next sheet_get_row()
} SheetRow;

typedef struct {
    size_t row_count;
    char separator; // ' ' stands for any run of spaces and tabs
    bool has_decimal_point, has_decimal_comma;
    Buffer text, rows, scratch;
} Sheet;

// Keeps every line that holds more than separators. Call sheet_free() whatever the result.
bool sheet_read(Sheet *sheet, Source *source, Error *error) MUST_CHECK;
void sheet_free(Sheet *sheet);

void sheet_get_row(Sheet *sheet, size_t index, SheetRow *row);

// "" beyond the end of the row.
static inline const char *sheet_cell(const SheetRow *row, size_t column) {
    return column < row->count ? row->cells[column] : "";
}

// Whether a cell is a number with either decimal mark.
bool sheet_is_number(const char *cell);

// Whether a cell stands in for a number, as NaN and #N/A do.
bool sheet_is_missing_value(const char *cell);

// Learns the decimal mark from a cell. Show it all cells before asking for their values.
void sheet_note_number(Sheet *sheet, const char *cell);

bool sheet_parse_number(const Sheet *sheet, const char *cell, double *value,
                        Error *error) MUST_CHECK;
