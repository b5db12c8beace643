#include "common/io/sheet.h"

#include "common/base/text.h"
#include "common/io/lines.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum { NUMBER_SIZE = 128, TRIAL_ROWS = 1000, GROUP_DIGITS = 3 };

static const char DIGITS[] = "0123456789";
static const char SEPARATORS[] = "\t;,| "; // of two that fit equally well, the earlier wins

typedef struct {
    size_t line, offset;
} RowPlace;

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
static bool parse_with_mark(const char *cell, char decimal_mark, double *value) {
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
    return text_parse_number(text, value);
}

bool sheet_is_number(const char *cell) {
    double value = 0;
    return parse_with_mark(cell, '.', &value) || parse_with_mark(cell, ',', &value);
}

void sheet_note_number(Sheet *sheet, const char *cell) {
    double value = 0;
    const bool with_point = parse_with_mark(cell, '.', &value);
    const bool with_comma = parse_with_mark(cell, ',', &value);
    sheet->has_decimal_point |= with_point && !with_comma;
    sheet->has_decimal_comma |= with_comma && !with_point;
}

bool sheet_parse_number(const Sheet *sheet, const char *cell, double *value, Error *error) {
    double comma_value = 0;
    const bool with_point = parse_with_mark(cell, '.', value);
    const bool with_comma = parse_with_mark(cell, ',', &comma_value);
    if (!with_point && !with_comma)
        return error_set(error, "'%.60s' is not a number", cell);
    bool comma_wins = !with_point;
    if (with_point && with_comma && *value != comma_value) {
        const bool has_comma = strchr(cell, ',') != NULL;
        if (sheet->has_decimal_point != sheet->has_decimal_comma)
            comma_wins = sheet->has_decimal_comma;
        else if (!sheet->has_decimal_point && (!has_comma || sheet->separator == ';'))
            comma_wins = has_comma;
        else
            return error_set(
                error, "'%s' may be %g or %g; write decimal points, and no thousands separators",
                cell, *value, comma_value);
    }
    if (comma_wins)
        *value = comma_value;
    return true;
}

// Such as #N/A, #REF! or #DIV/0!, at the start of `text`.
static bool is_spreadsheet_error(const char *text) {
    if (*text != '#')
        return false;
    const size_t length = strspn(text + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0");
    return strncmp(text, "#N/A", 4) == 0 || strncmp(text, "#NV", 3) == 0 ||
           (length > 0 && (text[length + 1] == '!' || text[length + 1] == '?'));
}

bool sheet_is_missing_value(const char *cell) {
    static const char *const words[] = {"", "nan", "inf", "na", "n/a", "null", "none", "?"};
    cell += *cell == '-' || *cell == '+';
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasecmp(cell, words[i]) == 0)
            return true;
    return is_spreadsheet_error(cell);
}

static bool starts_comment(const char *text) {
    return (*text == '#' && !is_spreadsheet_error(text)) || *text == '%' ||
           strncmp(text, "//", 2) == 0;
}

// Removes the quotes in place, and returns what follows the closing one.
static char *unquote(char *cell) {
    char *from = cell + 1, *to = cell;
    for (; *from && (*from != '"' || from[1] == '"'); from++) {
        from += *from == '"';
        *to++ = *from;
    }
    from += *from == '"';
    memset(to, ' ', (size_t)(from - to));
    return from;
}

// Cuts a remark off a cell such as `20 # the nose`.
static bool cut_remark(char *cell) {
    const size_t length = strspn(cell, "0123456789+-.,eE"), gap = strspn(cell + length, " \t");
    const bool found = length > 0 && gap > 0 && starts_comment(cell + length + gap);
    if (found)
        cell[length] = '\0';
    return found;
}

static void split(char *text, char separator, SheetRow *row) {
    const char *stops = separator == ' ' ? " \t" : (const char[]){separator, '\0'};
    row->count = 0;
    for (size_t column = 0; text && column < SHEET_MAX_CELLS; column++) {
        char *cell = text + strspn(text, separator == '\t' ? " " : " \t");
        text = *cell == '"' ? unquote(cell) : cell;
        (void)strsep(&text, stops);
        if (cut_remark(cell))
            text = NULL;
        row->cells[column] = text_trim(cell);
        if (*row->cells[column])
            row->count = column + 1;
    }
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

static const char *line_of(const Sheet *sheet, size_t index) {
    return (const char *)sheet->text.data + ((const RowPlace *)sheet->rows.data)[index].offset;
}

void sheet_get_row(Sheet *sheet, size_t index, SheetRow *row) {
    const char *line = line_of(sheet, index);
    char *text = memcpy(sheet->scratch.data, line, strlen(line) + 1);
    row->line = ((const RowPlace *)sheet->rows.data)[index].line;
    row->comment = starts_comment(line + strspn(line, " \t"));
    split(strip_brackets(text), sheet->separator, row);
}

// Where a tab comes before a number, as in `1 210,5<tab>20`, spaces lie within cells.
static bool has_space_within_tabs(const char *line) {
    bool tab_separates = false, space_separates = false;
    for (line += strspn(line, " \t"); *(line += strcspn(line, " \t"));) {
        const size_t gap = strspn(line, " \t");
        const bool has_tab = memchr(line, '\t', gap) != NULL;
        line += gap;
        const bool before_number = isdigit((unsigned char)line[*line == '-']);
        tab_separates |= before_number && has_tab;
        space_separates |= before_number && !has_tab;
    }
    return tab_separates && space_separates;
}

// The best separator gives the most rows with two numbers, and then the fewest other cells in them.
static void choose_separator(Sheet *sheet) {
    SheetRow row;
    char best = SEPARATORS[0];
    size_t best_rows = 0, best_others = 0, best_cells = 0;
    for (const char *separator = SEPARATORS; *separator; separator++) {
        sheet->separator = *separator;
        size_t rows = 0, others = 0, cells = 0;
        for (size_t i = 0; i < sheet->row_count && i < TRIAL_ROWS; i++) {
            if (*separator == ' ' && has_space_within_tabs(line_of(sheet, i)))
                continue;
            sheet_get_row(sheet, i, &row);
            size_t numbers = 0, words = 0;
            for (size_t column = 0; column < row.count && !row.comment; column++) {
                const bool is_number = sheet_is_number(row.cells[column]);
                numbers += is_number;
                words += !is_number && *row.cells[column];
            }
            rows += numbers >= 2;
            others += numbers >= 2 ? words : 0;
            cells += row.count > 1;
        }
        // With no numbers at all, any separator that occurs lets a lone header be read.
        if (rows > best_rows ||
            (rows == best_rows && (rows > 0 ? others < best_others : cells > best_cells))) {
            best = *separator;
            best_rows = rows;
            best_others = others;
            best_cells = cells;
        }
    }
    sheet->separator = best;
}

// Text pasted from documents brings typographic spaces and minus signs, and joined files bring
// byte order marks.
static void simplify(char *line) {
    static const char *const swaps[][2] = {
        {"\xc2\xa0", " "}, {"\xe2\x88\x92", "-"}, {"\xef\xbb\xbf", ""}, {"\x1a", ""}};
    char *to = line;
    while (*line) {
        size_t i = isprint((unsigned char)*line) ? COUNT_OF(swaps) : 0;
        while (i < COUNT_OF(swaps) && strncmp(line, swaps[i][0], strlen(swaps[i][0])) != 0)
            i++;
        const char *plain = i < COUNT_OF(swaps) ? swaps[i][1] : line;
        if (*plain)
            *to++ = *plain;
        line += i < COUNT_OF(swaps) ? strlen(swaps[i][0]) : 1;
    }
    *to = '\0';
}

static bool keep_line(Sheet *sheet, char *line, size_t number, Error *error) {
    simplify(line);
    const size_t size = strlen(line) + 1;
    if (number == 1 && size == sizeof "sep=;" && strncmp(line, "sep=", 4) == 0) {
        sheet->separator = line[4];
        return true;
    }
    if (line[strspn(line, " \t,;|\"[]")] == '\0')
        return true;
    const RowPlace place = {number, sheet->text.size};
    sheet->row_count++;
    sheet->scratch.size = 0;
    return buffer_extend(&sheet->scratch, size, error) &&
           buffer_append(&sheet->rows, &place, sizeof place, error) &&
           buffer_append(&sheet->text, line, size, error);
}

bool sheet_read(Sheet *sheet, Source *source, Error *error) {
    *sheet = (Sheet){0};
    Lines lines = {.source = source};
    char *line = NULL;
    bool sound = true;
    while (sound && (sound = lines_next(&lines, &line, error)) && line)
        sound = keep_line(sheet, line, lines.number, error);
    lines_free(&lines);
    if (sound && !sheet->separator)
        choose_separator(sheet);
    return sound;
}

void sheet_free(Sheet *sheet) {
    buffer_free(&sheet->text);
    buffer_free(&sheet->rows);
    buffer_free(&sheet->scratch);
}
