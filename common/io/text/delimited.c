#include "common/io/text/delimited.h"

#include "common/base/text.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum { NUMBER_SIZE = 128, GROUP_DIGITS = 3 };

static const char DIGITS[] = "0123456789";

// Such as #N/A, #REF! or #DIV/0!, at the start of `text`.
static bool is_spreadsheet_error(const char *text) {
    if (*text != '#')
        return false;
    const size_t length = strspn(text + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0");
    return strncmp(text, "#N/A", 4) == 0 || strncmp(text, "#NV", 3) == 0 ||
           (length > 0 && (text[length + 1] == '!' || text[length + 1] == '?'));
}

static bool starts_comment(const char *text) {
    text += strspn(text, " \t");
    return (*text == '#' && !is_spreadsheet_error(text)) || *text == '%' ||
           (text[0] == '/' && text[1] == '/');
}

static char *skip_padding(char *text, char separator) {
    while (*text == ' ' || (*text == '\t' && separator != '\t'))
        text++;
    return text;
}

// Takes the quotes off a cell in place, and returns its end. NULL where they do not enclose it.
static char *unquote(char *cell, char separator) {
    char *closing = cell + 1;
    while ((closing = strchr(closing, '"')) && closing[1] == '"')
        closing += 2;
    if (!closing)
        return NULL;
    char *end = separator == ' ' ? closing + 1 : skip_padding(closing + 1, separator);
    if (*end && *end != separator && !(separator == ' ' && *end == '\t'))
        return NULL;
    for (const char *from = cell + 1; from < closing; from += 1 + (*from == '"'))
        *cell++ = *from;
    *cell = '\0';
    return end;
}

// Ends the line after a number, if a remark follows it.
static void cut_remark(char *cell, char separator) {
    char *end = cell + strspn(cell, separator == ',' ? "0123456789+-.eE" : "0123456789+-.,eE");
    if (end > cell && end != skip_padding(end, separator) && starts_comment(end))
        *end = '\0';
}

bool row_split(Row *row, const char *line, char separator, bool is_typed, Error *error) {
    row->text.size = row->width = row->count = row->indent = row->filled = 0;
    if (!buffer_append(&row->text, line, strlen(line) + 1, error))
        return false;
    row->comment = starts_comment(line);
    for (char *next = (char *)row->text.data; next && row->width < ROW_MAX_CELLS;) {
        char *cell = skip_padding(next, separator);
        char *end = *cell == '"' ? unquote(cell, separator) : NULL;
        if (!end && is_typed && row->filled > 0)
            cut_remark(cell, separator);
        if (!end)
            end = separator == ' ' ? cell + strcspn(cell, " \t") : strchrnul(cell, separator);
        next = *end ? end + 1 : NULL;
        while (end > cell && (end[-1] == ' ' || end[-1] == '\t'))
            end--;
        *end = '\0';
        row->cells[row->width++] = cell = is_typed ? text_trim(cell) : cell;
        row->count = *cell ? row->width : row->count;
        row->filled += *cell != '\0';
        row->indent += row->filled == 0;
    }
    return true;
}

bool row_has(const Row *row, size_t column, const char *word) {
    return strcasecmp(row_cell(row, column), word) == 0;
}

size_t row_find(const Row *row, const char *word) {
    for (size_t column = 0; column < row->count; column++)
        if (row_has(row, column, word))
            return column;
    return TABLE_NO_COLUMN;
}

size_t row_count_numbers(const Row *row) {
    size_t count = 0;
    for (size_t column = 0; column < row->count; column++)
        count += cell_is_number(row->cells[column]);
    return count;
}

// Where `mark` may be the thousands separator of `cell`, as in 1,234 or 1,234.5, its place.
static const char *find_group_mark(const char *cell, char mark) {
    cell += *cell == '-' || *cell == '+';
    const size_t lead = strspn(cell, DIGITS);
    const bool grouped = lead >= 1 && lead <= GROUP_DIGITS && *cell != '0' && cell[lead] == mark &&
                         strspn(cell + lead + 1, DIGITS) == GROUP_DIGITS &&
                         !isalpha((unsigned char)cell[lead + 1 + GROUP_DIGITS]);
    return grouped ? cell + lead : NULL;
}

// Coordinates stay below a million, so there is at most one thousands separator.
bool cell_parse_number(const char *cell, char decimal_mark, double *value) {
    if (decimal_mark == '.' && text_parse_number(cell, value))
        return true;
    const char *group_mark = find_group_mark(cell, decimal_mark == '.' ? ',' : '.');
    char text[NUMBER_SIZE];
    size_t length = 0;
    for (; *cell; cell++) {
        if (cell == group_mark)
            continue;
        if (length == NUMBER_SIZE - 1 || (*cell == '.' && decimal_mark != '.'))
            return false;
        text[length++] = (char)(*cell == decimal_mark ? '.' : *cell);
    }
    text[length] = '\0';
    // Nobody writes `10,` for ten: that comma separates cells.
    return length > 0 && cell[-1] != ',' && text_parse_number(text, value);
}

bool cell_is_number(const char *cell) {
    double value = 0;
    return cell_parse_number(cell, '.', &value) || cell_parse_number(cell, ',', &value);
}

char row_decimal_mark(const Row *row, const size_t *columns, size_t count) {
    for (size_t i = 0; i < count && !row->comment; i++) {
        const char *cell = row_cell(row, columns ? columns[i] : i);
        double value = 0;
        const bool with_point = cell_parse_number(cell, '.', &value);
        if (with_point != cell_parse_number(cell, ',', &value))
            return with_point ? '.' : ',';
    }
    return 0;
}

bool row_lacks_value(const Row *row, size_t column) {
    const char *cell = row_cell(row, column);
    static const char *const words[] = {"", "nan", "inf", "na", "n/a", "null", "none", "?"};
    cell += *cell == '-' || *cell == '+';
    for (size_t i = 0; i < COUNT_OF(words) && !isdigit((unsigned char)*cell); i++)
        if (strcasecmp(cell, words[i]) == 0)
            return true;
    return is_spreadsheet_error(cell);
}
