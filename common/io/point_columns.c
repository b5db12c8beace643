#include "common/io/point_columns.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum { MOST_HEADERS = 100 };

// Whether a name such as `x (px)`, `pos_x`, `centerX` or `xa` is about the axis.
static bool mentions_axis(const char *name, const char *axis) {
    const unsigned char *text = (const unsigned char *)name;
    if (strlen(name) == 2 && tolower(text[0]) == *axis)
        return true;
    for (size_t i = 0; text[i]; i++) {
        const bool opens =
            i == 0 || !isalpha(text[i - 1]) || (islower(text[i - 1]) && isupper(text[i]));
        const bool closes = !isalpha(text[i + 1]) || (islower(text[i]) && isupper(text[i + 1]));
        if (tolower(text[i]) == *axis && opens && closes)
            return true;
    }
    return false;
}

static bool is_named(const char *name, const char *wanted) {
    return strcasecmp(name, wanted) == 0;
}

static size_t find_column(const SheetRow *row, bool (*matches)(const char *, const char *),
                          const char *wanted) {
    for (size_t column = 0; column < row->count; column++)
        if (matches(row->cells[column], wanted))
            return column;
    return NO_COLUMN;
}

static bool find_named_columns(const SheetRow *row, PointColumns *columns) {
    static const struct {
        bool (*matches)(const char *, const char *);
        const char *x, *y;
    } namings[] = {{is_named, "x", "y"},
                   {mentions_axis, "x", "y"},
                   {is_named, "col", "row"},
                   {is_named, "column", "row"},
                   {is_named, "u", "v"}};
    for (size_t i = 0; i < COUNT_OF(namings); i++) {
        const size_t x = find_column(row, namings[i].matches, namings[i].x);
        const size_t y = find_column(row, namings[i].matches, namings[i].y);
        if (x != NO_COLUMN && y != NO_COLUMN && x != y) {
            *columns = (PointColumns){.x = x,
                                      .y = y,
                                      .frame = find_column(row, is_named, "frame"),
                                      .size = find_column(row, is_named, "size"),
                                      .angle = find_column(row, is_named, "angle"),
                                      .response = find_column(row, is_named, "response"),
                                      .header_width = row->count,
                                      .named = true};
            columns->posed = columns->size != NO_COLUMN || columns->angle != NO_COLUMN;
            return true;
        }
    }
    return false;
}

// A number, or one mistyped. Dates and times are neither.
static bool is_meant_as_number(const char *cell) {
    if (sheet_is_number(cell) || sheet_is_missing_value(cell))
        return true;
    const bool starts_so = isdigit((unsigned char)cell[strspn(cell, "+-.OolI")]);
    return starts_so && !strpbrk(cell, ":/ ") && strchr(cell, '-') == strrchr(cell, '-');
}

// Tells a row of points, sound or not, from a title. A faulty first row must not pass for a title.
static bool is_data(const Sheet *sheet, const SheetRow *row, const PointColumns *columns) {
    size_t first = 0, numbers = 0;
    while (first < row->count && !*row->cells[first])
        first++;
    for (size_t column = first; column < row->count; column++)
        numbers += sheet_is_number(row->cells[column]);
    const char *x = sheet_cell(row, columns->named ? columns->x : first);
    const char *y = sheet_cell(row, columns->named ? columns->y : first + 1);
    const bool has_frame =
        columns->frame != NO_COLUMN && sheet_is_number(sheet_cell(row, columns->frame));
    if (is_meant_as_number(x) && is_meant_as_number(y) && (*x || *y || has_frame))
        return true;
    if (columns->named && numbers >= 2)
        return true;
    // Split at its spaces, a title such as "Camera 2" or "3 corners of the door" has a number too.
    if (sheet->separator == ' ' && !columns->named)
        return sheet_is_number(x) && row->count == 2;
    return sheet_is_number(x) || sheet_is_number(y);
}

static void drop_cell(SheetRow *row, size_t column) {
    row->count--;
    memmove(row->cells + column, row->cells + column + 1, (row->count - column) * sizeof(char *));
}

// Leaves one cell for each column of a row that may be a header.
static void tidy_header(const Sheet *sheet, SheetRow *row) {
    if (row->comment && row->count > 0)
        row->cells[0] += strspn(row->cells[0], "#%/ ");
    for (size_t column = row->count; sheet->separator == ' ' && column-- > 0;) {
        const char *cell = row->cells[column];
        if (!*cell || *cell == '(' || *cell == '[' || cell[strlen(cell) - 1] == ':')
            drop_cell(row, column);
    }
}

// pandas writes this over a table with no column names.
static bool is_numbered_header(const SheetRow *row) {
    return row->count >= 3 && !*row->cells[0] && is_named(row->cells[1], "0") &&
           is_named(row->cells[2], "1");
}

// Whether a header that does not name x and y shows that they are not its first two columns.
static bool misleads(const Sheet *sheet, const SheetRow *row) {
    static const char *const names[] = {"", "id", "index", "no", "n", "point", "frame"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (row->count >= 3 && is_named(row->cells[0], names[i]) && *row->cells[1] &&
            (sheet->separator != ' ' || is_named(names[i], "id")))
            return true;
    return is_named(sheet_cell(row, 0), "y") || is_named(sheet_cell(row, 1), "x");
}

// The first row of data below a possible header.
typedef struct {
    size_t x, y;         // the columns that it was sought for
    size_t index, width; // width 0 where there is none
    bool numbered;
    size_t searches;
} FirstRow;

// A search may pass the whole file, so a repeated header keeps the last one's result.
static void find_first_row(Sheet *sheet, size_t header, const PointColumns *columns,
                           FirstRow *first) {
    if (first->index > header && first->x == columns->x && first->y == columns->y)
        return;
    *first = (FirstRow){columns->x, columns->y, header + 1, .searches = first->searches + 1};
    for (SheetRow row; first->index < sheet->row_count; first->index++) {
        sheet_get_row(sheet, first->index, &row);
        if (!row.comment && is_data(sheet, &row, columns)) {
            first->width = row.count;
            first->numbered = is_named(row.cells[0], "0") || is_named(row.cells[0], "1");
            return;
        }
    }
}

// Prose may mention x and y too, so a comment or a row of words must be as wide as the data.
static bool fit_header(const Sheet *sheet, const FirstRow *first, bool comment,
                       PointColumns *named) {
    const size_t width = first->width;
    const bool blank_separated = sheet->separator == ' ' || sheet->separator == '\t';
    if (!comment && blank_separated && first->numbered && width == named->header_width + 1) {
        // R and pandas give the row numbers no heading.
        size_t *const columns[] = {&named->x,    &named->y,     &named->frame,
                                   &named->size, &named->angle, &named->response};
        for (size_t i = 0; i < COUNT_OF(columns); i++)
            *columns[i] += *columns[i] != NO_COLUMN;
        return true;
    }
    return width == 0 || width == named->header_width || (!comment && sheet->separator != ' ');
}

// Reads what lies above the data: titles, comments, and perhaps a header.
static bool find_header(Sheet *sheet, PointColumns *columns, Error *error) {
    *columns = (PointColumns){.frame = NO_COLUMN};
    SheetRow row;
    FirstRow first = {0};
    size_t index = 0, unclear_header = 0;
    for (; index < sheet->row_count; index++) {
        sheet_get_row(sheet, index, &row);
        if (index == 0 && is_numbered_header(&row)) {
            *columns = (PointColumns){.x = 1, .y = 2, .frame = NO_COLUMN, .named = true};
            continue;
        }
        if (!row.comment && is_data(sheet, &row, columns))
            break;
        tidy_header(sheet, &row);
        if (!row.comment)
            unclear_header = misleads(sheet, &row) ? row.line : 0;
        PointColumns named;
        if (!find_named_columns(&row, &named))
            continue;
        find_first_row(sheet, index, &named, &first);
        if (first.searches > MOST_HEADERS)
            return error_set(error, "line %zu: over %d differing headers precede the points",
                             row.line, MOST_HEADERS);
        if (fit_header(sheet, &first, row.comment, &named))
            *columns = named;
        else if (!row.comment && first.width > 2)
            unclear_header = row.line;
    }
    columns->first_row = index;
    if (!columns->named && unclear_header > 0)
        return error_set(
            error, "line %zu: the header does not show which columns are x and y; name them so",
            unclear_header);
    return true;
}

// With no header, the points start in the first column that is ever used.
static void find_unnamed_columns(Sheet *sheet, PointColumns *columns) {
    SheetRow row;
    columns->x = SHEET_MAX_CELLS;
    columns->pairs_only = sheet->separator == '\t';
    for (size_t i = columns->first_row; i < sheet->row_count; i++) {
        sheet_get_row(sheet, i, &row);
        size_t filled = 0;
        for (size_t column = 0; column < row.count && !row.comment; column++) {
            filled += *row.cells[column] != '\0';
            if (*row.cells[column] && column < columns->x)
                columns->x = column;
        }
        columns->pairs_only &= filled <= 2;
    }
    columns->y = columns->x + 1;
}

bool point_columns_find(Sheet *sheet, PointColumns *columns, Error *error) {
    if (sheet->row_count == 0)
        return error_set(error, "the point list is empty");
    if (!find_header(sheet, columns, error))
        return false;
    if (!columns->named && columns->first_row == sheet->row_count)
        return error_set(error, "no line starts with two numbers, and no header names x and y");
    if (!columns->named)
        find_unnamed_columns(sheet, columns);
    return true;
}

bool point_columns_get_row(Sheet *sheet, size_t index, const PointColumns *columns, SheetRow *row) {
    sheet_get_row(sheet, index, row);
    for (size_t column = row->count; columns->pairs_only && column-- > columns->x;)
        if (!*row->cells[column])
            drop_cell(row, column);
    const char *x = sheet_cell(row, columns->x), *y = sheet_cell(row, columns->y);
    return !row->comment && !(columns->named && is_named(x, "x") && is_named(y, "y"));
}
