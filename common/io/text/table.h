// Delimited text, a row at a time: tables under a header, as the tools write them, and lists as
// people do. A text has one separator and one decimal mark. Errors name the line, and the caller
// names the file.
#pragma once

#include "common/io/text/delimited.h"
#include "common/io/text/lines.h"

typedef struct {
    Lines lines;
    bool is_list;
    char separator, decimal_mark; // the mark is 0 until a number has one
    bool mark_is_assumed;         // the numbers were all like 1.234
    size_t column_count;          // of the header; 0 where none was found
    Row header, row;
    bool has_row;               // false at the end
    size_t frame_column, frame; // in a table of matches, the pair
    bool may_restart;           // set by a caller that takes frames out of order
} Table;

// Reads the header: the first line that names x and y, or xa and ya. Call table_free() whatever
// the result.
bool table_start(Table *table, Source *source, Error *error) MUST_CHECK;
// Likewise, but consumes nothing, so the table gives only its columns.
bool table_peek(Table *table, Source *source, Error *error) MUST_CHECK;
// Starts a text that may have no header. A line such as `10,12` means nothing alone, so this reads
// ahead to find the separator.
bool table_start_list(Table *table, Source *source, TextLimit limit, Error *error) MUST_CHECK;
void table_free(Table *table);

// The index of a column, whatever its case, or TABLE_NO_COLUMN.
size_t table_find_column(const Table *table, const char *name);

// Moves to the next line that holds more than separators, be it a title or a comment.
bool table_next_line(Table *table, Error *error) MUST_CHECK;

// Moves to the next row under the header. Callers hold one frame, so the limits apply to each.
bool table_next_row(Table *table, Error *error) MUST_CHECK;

// Cells that are read together help to tell each other's decimal mark. The value of a missing
// column stays as it is.
bool table_get_numbers(Table *table, const size_t *columns, size_t count, double *values,
                       Error *error) MUST_CHECK;
bool table_get_count(Table *table, size_t column, size_t *count, Error *error) MUST_CHECK;

// Fails where a table jumps so far that walking the frames in between would take long.
bool table_check_gap(size_t from, size_t to, Error *error) MUST_CHECK;

// Writes a float or a whole number as "%.*f" does, several times as fast, and then `ending`.
enum { TABLE_MAX_DECIMALS = 6 };
bool table_append_number(Buffer *out, double value, int decimals, char ending,
                         Error *error) MUST_CHECK;

// The row of a frame without points: its number, and `nan` in all other columns.
bool table_append_blank_row(Buffer *out, size_t frame, size_t columns, Error *error) MUST_CHECK;

// Writes any path as one cell: a tab, LF, CR or backslash becomes \t, \n, \r or two backslashes,
// a double quote at its start gets a backslash, and =, +, - or @ there gets "./".
bool table_append_path(Buffer *out, const char *text, Error *error) MUST_CHECK;
