#include "common/io/text/table.h"

#include <math.h>
#include <string.h>

enum { TRIAL_ROWS = 1000 }; // how far ahead to look for the form of a text

static const char SEPARATORS[] = "\t;,| "; // of two that fit equally well, the earlier wins

// Text pasted from documents brings typographic spaces and minus signs, and joined files bring
// byte order marks.
static void simplify(char *line) {
    static const char *const swaps[][2] = {
        {"\xc2\xa0", " "}, {"\xe2\x88\x92", "-"}, {"\xef\xbb\xbf", ""}, {"\x1a", ""}};
    char *to = line += strcspn(line, "\xc2\xe2\xef\x1a");
    while (*line) {
        size_t i = 0;
        while (i < COUNT_OF(swaps) && strncmp(line, swaps[i][0], strlen(swaps[i][0])) != 0)
            i++;
        const char *plain = i < COUNT_OF(swaps) ? swaps[i][1] : line;
        if (*plain)
            *to++ = *plain;
        line += i < COUNT_OF(swaps) ? strlen(swaps[i][0]) : 1;
    }
    *to = '\0';
}

// Python and MATLAB print each row in brackets: `[[10. 20.]` or `(10, 20),`.
static char *strip_brackets(char *text) {
    char *start = text + strspn(text, " ([");
    if (!strpbrk(text, "([)]") || strpbrk(start, "(["))
        return text;
    size_t length = strlen(start);
    while (length > 0 && strchr(" ,;", start[length - 1]))
        length--;
    while (length > 0 && strchr(")]", start[length - 1]))
        length--;
    start[length] = '\0';
    return start;
}

static bool next_filled_line(Table *table, char **line, Error *error) {
    do {
        if (!lines_next(&table->lines, line, error))
            return false;
        if (!*line)
            return true;
        simplify(*line);
    } while ((*line)[strspn(*line, " \t,;|\"[]`")] == '\0');
    *line = table->is_list ? strip_brackets(*line) : *line;
    return true;
}

bool table_next_line(Table *table, Error *error) {
    char *line = NULL;
    const bool sound = next_filled_line(table, &line, error);
    table->has_row = sound && line;
    return table->has_row ? row_split(&table->row, line, table->separator, table->is_list, error)
                          : sound;
}

static bool names_both(const Row *row, const char *x, const char *y) {
    return row_find(row, x) != TABLE_NO_COLUMN && row_find(row, y) != TABLE_NO_COLUMN;
}

// The header alone tells the separator, so that no row of a live pipe has to wait for later ones.
bool table_start(Table *table, Source *source, Error *error) {
    *table = (Table){.lines = {.source = source, .limit = TEXT_LIMIT_FRAME}};
    Row *header = &table->header;
    for (size_t titles = 0; titles < TRIAL_ROWS; titles++, header->count = 0) {
        char *line = NULL;
        if (!next_filled_line(table, &line, error))
            return false;
        if (!line)
            return titles > 0 || error_set(error, "the table is empty");
        for (const char *separator = SEPARATORS; *separator; separator++) {
            if (!row_split(header, line, *separator, false, error))
                return false;
            const bool has_pairs = names_both(header, "xa", "ya");
            if ((has_pairs || names_both(header, "x", "y")) &&
                (!header->comment || *separator == '\t')) {
                header->cells[0] += strspn(header->cells[0], "#% "); // as numpy.savetxt writes it
                table->separator = *separator;
                table->column_count = header->count;
                table->frame_column = row_find(header, has_pairs ? "pair" : "frame");
                return true;
            }
        }
    }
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

// The best separator gives the most rows with two numbers, and then the fewest other cells in them.
bool table_start_list(Table *table, Source *source, TextLimit limit, Error *error) {
    *table = (Table){.lines = {.source = source, .limit = limit}, .is_list = true};
    Row *row = &table->row;
    size_t ratings[sizeof SEPARATORS - 1] = {0}, best = 0;
    bool sound = true;
    char *line = NULL;
    lines_mark(&table->lines);
    for (size_t rows = 0;
         rows < TRIAL_ROWS && (sound = next_filled_line(table, &line, error)) && line;
         rows += !row->comment) {
        for (size_t i = COUNT_OF(ratings); i-- > 0;) {
            if (!row_split(row, line, SEPARATORS[i], true, error))
                return false;
            const size_t numbers = row->comment ? 0 : row_count_numbers(row);
            // Beside a tab, as in `1 210,5<tab>20`, further spaces lie within cells.
            if (numbers >= 2 && (SEPARATORS[i] != ' ' || row->filled <= 2 || !strchr(line, '\t')))
                ratings[i] += (size_t)ROW_MAX_CELLS * TRIAL_ROWS - (row->filled - numbers);
            if (row->count > 1) // lets a header without rows be read
                table->separator = SEPARATORS[i];
        }
    }
    lines_rewind(&table->lines);
    for (size_t i = 1; i < COUNT_OF(ratings); i++)
        best = ratings[i] > ratings[best] ? i : best;
    if (ratings[best] > 0 || !table->separator)
        table->separator = SEPARATORS[best];
    return sound;
}

void table_free(Table *table) {
    lines_free(&table->lines);
    buffer_free(&table->header.text);
    buffer_free(&table->row.text);
    *table = (Table){0};
}

size_t table_find_column(const Table *table, const char *name) {
    return row_find(&table->header, name);
}

bool table_next_row(Table *table, Error *error) {
    const Row *row = &table->row;
    const size_t before = table->frame;
    // A row may start with a label such as #1, so it is a comment only where it does not fit.
    for (bool fits = false; !fits;) {
        if (!table_next_line(table, error))
            return false;
        if (!table->has_row)
            return true;
        fits = row->width >= table->header.count && row->count <= table->header.width;
        if (!fits && !row->comment)
            return error_set(error, "line %zu: %zu columns, where the header has %zu",
                             table->lines.number, row->width, table->header.count);
    }
    if (!table_get_count(table, table->frame_column, &table->frame, error))
        return false;
    if (table->frame != before)
        lines_renew_limits(&table->lines);
    const char *name = row_cell(&table->header, table->frame_column);
    return table->frame >= before || table->may_restart ||
           error_set(error, "line %zu: goes back to %s %zu; rows must be in %s order",
                     table->lines.number, name, table->frame, name);
}

static bool refuse_cell(const Table *table, size_t column, const char *wanted, Error *error) {
    const char *name = row_cell(&table->header, column), *cell = row_cell(&table->row, column);
    if (*name)
        return error_set(error, "line %zu: %s is '%.60s', not %s", table->lines.number, name, cell,
                         wanted);
    return error_set(error, "line %zu: '%.60s' is not %s", table->lines.number, cell, wanted);
}

// A number such as 1,234 does not show its decimal mark, so those beside and below it decide.
static bool find_mark(Table *table, const size_t *columns, size_t count, bool has_comma,
                      Error *error) {
    // The tools' own tables come through live pipes, so 1.234 in one waits for nothing.
    size_t rows = has_comma || table->is_list || table->separator != '\t' ? TRIAL_ROWS : 0;
    Row ahead = {0};
    bool sound = true;
    char *line = NULL, mark = row_decimal_mark(&table->row, columns, count);
    lines_mark(&table->lines);
    while (!mark && rows-- > 0 && (sound = next_filled_line(table, &line, error)) && line &&
           (sound = row_split(&ahead, line, table->separator, table->is_list, error)))
        mark = row_decimal_mark(&ahead, columns, count);
    lines_rewind(&table->lines);
    buffer_free(&ahead.text);
    if (!mark && has_comma && table->separator == ';')
        mark = ',';
    if (!mark && has_comma)
        mark = row_decimal_mark(&table->row, NULL, table->row.count);
    table->decimal_mark = mark == ',' ? ',' : '.';
    table->mark_is_assumed = !mark;
    return sound;
}

bool table_get_numbers(Table *table, const size_t *columns, size_t count, double *values,
                       Error *error) {
    for (size_t i = 0; i < count; i++) {
        if (columns[i] == TABLE_NO_COLUMN)
            continue;
        const char *cell = row_cell(&table->row, columns[i]);
        if (!table->decimal_mark && strpbrk(cell, ".,") &&
            !find_mark(table, columns, count, strchr(cell, ',') != NULL, error))
            return false;
        if (!cell_parse_number(cell, table->decimal_mark == ',' ? ',' : '.', &values[i]))
            return refuse_cell(table, columns[i],
                               cell_is_number(cell) ? "a number with the decimal mark of the others"
                                                    : "a number",
                               error);
        if (table->mark_is_assumed && strchr(cell, ','))
            return refuse_cell(
                table, columns[i],
                "clear: its comma may mark decimals or thousands; write decimal points", error);
        if (!isfinite((float)values[i]))
            return refuse_cell(table, columns[i], "a number that a float holds", error);
    }
    return true;
}

bool table_get_count(Table *table, size_t column, size_t *count, Error *error) {
    const double largest_exact = 1e15;
    double number = 0;
    if (!table_get_numbers(table, &column, 1, &number, error))
        return false;
    if (number < 0 || number > largest_exact || number != floor(number))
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
