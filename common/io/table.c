#include "common/io/table.h"

#include "common/base/memory.h"
#include "common/base/text.h"
#include "common/io/sheet.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

char *table_unwrap_cell(char *cell) {
    cell = text_trim(cell);
    char *closing = *cell == '"' ? strchr(cell + 1, '"') : NULL;
    if (!closing || closing[1] != '\0')
        return cell;
    *closing = '\0';
    return cell + 1;
}

// Cuts a line at its tabs. Keeps the first `most` cells, and counts all.
static size_t split(char *line, char **cells, size_t most) {
    size_t count = 0;
    for (char *next; line; line = next, count++) {
        next = strchr(line, '\t');
        if (next)
            *next++ = '\0';
        if (count < most)
            cells[count] = table_unwrap_cell(line);
    }
    return count;
}

static bool next_filled_line(Table *table, char **line, Error *error) {
    do {
        if (!lines_next(&table->lines, line, error))
            return false;
    } while (*line && (*line)[strspn(*line, " \t")] == '\0');
    return true;
}

bool table_start(Table *table, Source *source, Error *error) {
    *table = (Table){.lines.source = source};
    char *line = NULL;
    if (!next_filled_line(table, &line, error))
        return false;
    if (!line)
        return error_set(error, "the table is empty");
    table->header = memory_copy_text(line, error);
    const size_t count = split(line, NULL, 0);
    table->names = memory_allocate(count, sizeof(char *), error);
    table->cells = memory_allocate(count, sizeof(char *), error);
    if (!table->header || !table->names || !table->cells)
        return false;
    table->column_count = split(table->header, table->names, count);
    return true;
}

// A copy of the source that has ended gives the bytes at hand, and never reads.
bool table_peek(Table *table, Source *source, Error *error) {
    source_fill(source, SOURCE_WINDOW);
    Source copy = *source;
    copy.ended = true;
    const bool started = table_start(table, &copy, error);
    table->lines.source = NULL;
    return started;
}

void table_free(Table *table) {
    lines_free(&table->lines);
    free(table->header);
    free(table->names);
    free(table->cells);
    *table = (Table){0};
}

size_t table_find_column(const Table *table, const char *name) {
    for (size_t column = 0; column < table->column_count; column++)
        if (strcasecmp(table->names[column], name) == 0)
            return column;
    return TABLE_NO_COLUMN;
}

bool table_next_row(Table *table, bool *found, Error *error) {
    char *line = NULL;
    *found = false;
    if (!next_filled_line(table, &line, error))
        return false;
    if (!line)
        return true;
    const size_t count = split(line, table->cells, table->column_count);
    *found = count == table->column_count;
    return *found || error_set(error, "line %zu: %zu columns, where the header has %zu",
                               table->lines.number, count, table->column_count);
}

static bool refuse_cell(const Table *table, size_t column, const char *wanted, Error *error) {
    return error_set(error, "line %zu: %s is '%.60s', not %s", table->lines.number,
                     table->names[column], table->cells[column], wanted);
}

bool table_lacks_value(const Table *table, size_t column) {
    const char *cell = table->cells[column];
    return !isdigit((unsigned char)*cell) && sheet_is_missing_value(cell);
}

bool table_get_number(const Table *table, size_t column, float *value, Error *error) {
    double number = 0;
    if (!text_parse_number(table->cells[column], &number) || !isfinite((float)number))
        return refuse_cell(table, column, "a number", error);
    *value = (float)number;
    return true;
}

bool table_get_count(const Table *table, size_t column, size_t *count, Error *error) {
    const double largest_exact = 1e15;
    double number = 0;
    if (!text_parse_number(table->cells[column], &number) || number < 0 || number > largest_exact ||
        number != floor(number))
        return refuse_cell(table, column, "a whole number from 0 up", error);
    *count = (size_t)number;
    return true;
}

bool table_check_gap(size_t from, size_t to, Error *error) {
    enum { LONGEST_GAP = 100000 };
    return to - from <= LONGEST_GAP ||
           error_set(error, "number %zu follows more than %d frames without points", to,
                     LONGEST_GAP);
}

// These two have no branch, so that a loop over them vectorises.
static uint8_t is_not_hex(uint8_t character) {
    return ((uint8_t)(character - '0') >= 10) & ((uint8_t)((character | 0x20) - 'a') >= 6);
}

static uint8_t hex_value(uint8_t digit) {
    return (uint8_t)((digit & 15) + (digit >> 6) * 9);
}

bool table_get_bytes(const Table *table, size_t column, uint8_t *bytes, size_t count,
                     Error *error) {
    const char *digits = table->cells[column];
    if (strlen(digits) != 2 * count)
        return error_set(error, "line %zu: %s has %zu characters, not %zu hex digits",
                         table->lines.number, table->names[column], strlen(digits), 2 * count);
    uint8_t faults = 0;
    for (size_t i = 0; i < count; i++) {
        const uint8_t high = (uint8_t)digits[2 * i], low = (uint8_t)digits[2 * i + 1];
        faults |= is_not_hex(high) | is_not_hex(low);
        bytes[i] = (uint8_t)(hex_value(high) << 4 | hex_value(low));
    }
    return !faults || refuse_cell(table, column, "hex digits", error);
}

bool table_append_number(Buffer *out, double value, int decimals, char ending, Error *error) {
    static const double scales[TABLE_MAX_DECIMALS + 1] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6};
    const double largest_exact = 1e15, scaled = fabs(value) * scales[decimals];
    if (!(scaled < largest_exact))
        return buffer_printf(out, error, "%.*f%c", decimals, value, ending);
    char text[32], *const end = text + sizeof text, *start = end;
    *--start = ending;
    uint64_t digits = (uint64_t)llrint(scaled);
    for (int place = 0; place <= decimals || digits > 0; place++, digits /= 10) {
        if (place == decimals && place > 0)
            *--start = '.';
        *--start = (char)('0' + digits % 10);
    }
    if (signbit(value))
        *--start = '-';
    return buffer_append(out, start, (size_t)(end - start), error);
}

bool table_append_blank_row(Buffer *out, size_t frame, size_t columns, Error *error) {
    bool ok = buffer_printf(out, error, "%zu", frame);
    for (size_t i = 1; ok && i < columns; i++)
        ok = buffer_printf(out, error, "\tnan");
    return ok && buffer_append(out, "\n", 1, error);
}

bool table_append_path(Buffer *out, const char *text, Error *error) {
    static const char special[] = "\t\n\r\\", letters[] = "tnr\\";
    // A spreadsheet would take the cell for a formula. A lone dash is none, and stands for stdin.
    if (*text && strchr("=+-@", *text) && !path_is_dash(text) &&
        !buffer_append(out, "./", 2, error))
        return false;
    // Python and spreadsheets would read on to a closing quote, past tabs and line ends.
    for (bool ok = *text != '"' || buffer_append(out, "\\", 1, error); ok; text++) {
        const size_t plain = strcspn(text, special);
        ok = buffer_append(out, text, plain, error);
        text += plain;
        if (!*text)
            return ok;
        ok = ok && buffer_printf(out, error, "\\%c", letters[strchr(special, *text) - special]);
    }
    return false;
}
