// The tools' own tables, a row at a time: TSV with one header row. Errors name the line, and the
// caller names the file.
#pragma once

#include "common/io/lines.h"

#define TABLE_NO_COLUMN SIZE_MAX

typedef struct {
    Lines lines;
    size_t column_count;
    char *header;
    char **names, **cells; // of the header, and of the current row
} Table;

// Reads the header. Call table_free() whatever the result.
bool table_start(Table *table, Source *source, Error *error) MUST_CHECK;
// Likewise, but consumes nothing, so the table gives only its columns.
bool table_peek(Table *table, Source *source, Error *error) MUST_CHECK;
void table_free(Table *table);

// The index of a column, whatever its case, or TABLE_NO_COLUMN.
size_t table_find_column(const Table *table, const char *name);

// Moves to the next row, past blank lines; `*found` is false at the end.
bool table_next_row(Table *table, bool *found, Error *error) MUST_CHECK;

// Whether a cell is `nan`, or what a spreadsheet, R or pandas makes of that.
bool table_lacks_value(const Table *table, size_t column);

bool table_get_number(const Table *table, size_t column, float *value, Error *error) MUST_CHECK;
bool table_get_count(const Table *table, size_t column, size_t *count, Error *error) MUST_CHECK;

// Fails where a table jumps so far that walking the frames in between would take long.
bool table_check_gap(size_t from, size_t to, Error *error) MUST_CHECK;

// A cell of exactly `count` bytes in hex, each with its high digit first.
bool table_get_bytes(const Table *table, size_t column, uint8_t *bytes, size_t count,
                     Error *error) MUST_CHECK;

// Cuts off the spaces and quotes that R or a spreadsheet may have put around a cell.
char *table_unwrap_cell(char *cell);

// Writes a float or a whole number as "%.*f" does, several times as fast, and then `ending`.
enum { TABLE_MAX_DECIMALS = 6 };
bool table_append_number(Buffer *out, double value, int decimals, char ending,
                         Error *error) MUST_CHECK;

// The row of a frame without points: its number, and `nan` in all other columns.
bool table_append_blank_row(Buffer *out, size_t frame, size_t columns, Error *error) MUST_CHECK;

// Writes any path as one cell: a tab, LF, CR or backslash becomes \t, \n, \r or two backslashes,
// a double quote at its start gets a backslash, and =, +, - or @ there gets "./".
bool table_append_path(Buffer *out, const char *text, Error *error) MUST_CHECK;
