#include "common/io/points.h"

#include "common/io/codecs.h"
#include "common/io/sheet.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#define NO_COLUMN SIZE_MAX

enum { MOST_HEADERS = 100 };

typedef struct {
    size_t x, y, frame;
    size_t size, angle, response; // only where `posed`
    size_t header_width;          // in cells; 0 where there is no header
    size_t first_row;             // of the data
    bool named;                   // a header names x and y
    bool posed;                   // it names an angle too
    bool pairs_only;              // no row has over two cells, so empty ones only align the others
} Columns;

static bool append_point(double x, double y, Buffer *points, Error *error) {
    if (!isfinite((float)x) || !isfinite((float)y))
        return error_set(error, "(%g, %g) is not a position", x, y);
    return buffer_append(points, &(Point){(float)x, (float)y}, sizeof(Point), error);
}

static bool fail_at(const char *unit, size_t number, Error *error) {
    char place[48];
    (void)snprintf(place, sizeof place, "%s %zu", unit, number);
    error_prefix(error, place);
    return false;
}

static bool read_array(Source *source, Buffer *points, Error *error) {
    NpyHeader header;
    if (!npy_read_header(source, &header, error))
        return false;
    const size_t *shape = header.shape, last = header.axes - 1;
    const size_t row_axis = header.axes == 3 && shape[0] == 1 ? 1 : 0;
    if (header.axes == 1 && shape[0] == 0)
        return true;
    if (header.axes < 2 || header.axes > 3 || shape[last] != 2 ||
        (header.axes == 3 && shape[1 - row_axis] != 1))
        return npy_refuse_shape(&header, "(N, 2) or (N, 1, 2)", error);
    Buffer bytes = {0};
    bool sound = source_take(source, header.byte_count, ".npy", &bytes, error);
    for (size_t i = 0; sound && i < shape[row_axis]; i++) {
        const uint8_t *x = bytes.data + i * header.steps[row_axis], *y = x + header.steps[last];
        sound = append_point(number_value(x, header.number), number_value(y, header.number), points,
                             error) ||
                fail_at("point", i, error);
    }
    buffer_free(&bytes);
    return sound;
}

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

static bool find_named_columns(const SheetRow *row, Columns *columns) {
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
            *columns = (Columns){.x = x,
                                 .y = y,
                                 .frame = find_column(row, is_named, "frame"),
                                 .size = find_column(row, is_named, "size"),
                                 .angle = find_column(row, is_named, "angle"),
                                 .response = find_column(row, is_named, "response"),
                                 .header_width = row->count,
                                 .named = true};
            columns->posed = columns->angle != NO_COLUMN;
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
static bool is_data(const Sheet *sheet, const SheetRow *row, const Columns *columns) {
    size_t first = 0, numbers = 0;
    while (first < row->count && !*row->cells[first])
        first++;
    for (size_t column = first; column < row->count; column++)
        numbers += sheet_is_number(row->cells[column]);
    const char *x = sheet_cell(row, columns->named ? columns->x : first);
    const char *y = sheet_cell(row, columns->named ? columns->y : first + 1);
    if (is_meant_as_number(x) && is_meant_as_number(y) && (*x || *y))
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
static void find_first_row(Sheet *sheet, size_t header, const Columns *columns, FirstRow *first) {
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
static bool fit_header(const Sheet *sheet, const FirstRow *first, bool comment, Columns *named) {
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
static bool find_header(Sheet *sheet, Columns *columns, Error *error) {
    *columns = (Columns){.frame = NO_COLUMN};
    SheetRow row;
    FirstRow first = {0};
    size_t index = 0, unclear_header = 0;
    for (; index < sheet->row_count; index++) {
        sheet_get_row(sheet, index, &row);
        if (index == 0 && is_numbered_header(&row)) {
            *columns = (Columns){.x = 1, .y = 2, .frame = NO_COLUMN, .named = true};
            continue;
        }
        if (!row.comment && is_data(sheet, &row, columns))
            break;
        tidy_header(sheet, &row);
        if (!row.comment)
            unclear_header = misleads(sheet, &row) ? row.line : 0;
        Columns named;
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
static void find_unnamed_columns(Sheet *sheet, Columns *columns) {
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

// False for a row that holds no point: a comment, or the header again where files were joined.
static bool get_point_row(Sheet *sheet, size_t index, const Columns *columns, SheetRow *row) {
    sheet_get_row(sheet, index, row);
    for (size_t column = row->count; columns->pairs_only && column-- > columns->x;)
        if (!*row->cells[column])
            drop_cell(row, column);
    const char *x = sheet_cell(row, columns->x), *y = sheet_cell(row, columns->y);
    return !row->comment && !(columns->named && is_named(x, "x") && is_named(y, "y"));
}

static bool get_value(const Sheet *sheet, const SheetRow *row, size_t column, const char *name,
                      double *value, Error *error) {
    const char *cell = sheet_cell(row, column);
    return *cell ? sheet_parse_number(sheet, cell, value, error)
                 : error_set(error, "%s is missing", name);
}

static bool append_pose(const Sheet *sheet, const SheetRow *row, const Columns *columns,
                        Buffer *poses, Error *error) {
    double size = 0, angle = 0, response = 0;
    const bool sized = columns->size != NO_COLUMN;
    if ((sized && !get_value(sheet, row, columns->size, "size", &size, error)) ||
        !get_value(sheet, row, columns->angle, "angle", &angle, error) ||
        (columns->response != NO_COLUMN &&
         !get_value(sheet, row, columns->response, "response", &response, error)))
        return false;
    if (sized && !(size >= FLT_MIN && isfinite((float)size)))
        return error_set(error, "%g is not a size", size);
    if (!isfinite((float)angle) || !isfinite((float)response))
        return error_set(error, "the angle or the response is out of range");
    const PointPose pose = {(float)angle, (float)size, (float)response};
    return buffer_append(poses, &pose, sizeof pose, error);
}

static bool append_rows(Sheet *sheet, const Columns *columns, Buffer *points, PointNotes *notes,
                        Error *error) {
    Buffer *poses = columns->posed ? notes->poses : NULL;
    SheetRow row;
    for (size_t i = columns->first_row; i < sheet->row_count; i++) {
        if (get_point_row(sheet, i, columns, &row)) {
            const size_t read[] = {columns->x, columns->y, columns->size, columns->angle,
                                   columns->response};
            for (size_t k = 0; k < (poses ? COUNT_OF(read) : 2); k++)
                sheet_note_number(sheet, sheet_cell(&row, read[k]));
        }
    }
    double first_frame = NAN;
    for (size_t i = columns->first_row; i < sheet->row_count; i++) {
        if (!get_point_row(sheet, i, columns, &row))
            continue;
        double x = 0, y = 0, frame = 0;
        if (columns->frame != NO_COLUMN &&
            !get_value(sheet, &row, columns->frame, "frame", &frame, error))
            return fail_at("line", row.line, error);
        first_frame = isnan(first_frame) ? frame : first_frame;
        notes->frame = first_frame;
        notes->has_other_frames |= frame != first_frame;
        if (frame == first_frame && !(get_value(sheet, &row, columns->x, "x", &x, error) &&
                                      get_value(sheet, &row, columns->y, "y", &y, error) &&
                                      append_point(x, y, points, error) &&
                                      (!poses || append_pose(sheet, &row, columns, poses, error))))
            return fail_at("line", row.line, error);
    }
    return true;
}

static bool read_sheet(Sheet *sheet, Buffer *points, PointNotes *notes, Error *error) {
    Columns columns;
    if (sheet->row_count == 0)
        return error_set(error, "the point list is empty");
    if (!find_header(sheet, &columns, error))
        return false;
    if (!columns.named && columns.first_row == sheet->row_count)
        return error_set(error, "no line starts with two numbers, and no header names x and y");
    if (!columns.named)
        find_unnamed_columns(sheet, &columns);
    notes->has_size = columns.header_width > 0 && columns.size != NO_COLUMN;
    return append_rows(sheet, &columns, points, notes, error);
}

bool points_read(Source *source, Buffer *points, PointNotes *notes, Error *error) {
    const size_t held = source_fill(source, FORMAT_SNIFF_BYTES);
    const Format format = format_sniff(source_bytes(source), held);
    if (format == FORMAT_NPY)
        return read_array(source, points, error);
    if (format != FORMAT_UNKNOWN)
        return error_set(error, "a %s file, not a point list", format_title(format));
    Sheet sheet;
    const bool done = sheet_read(&sheet, source, error) && read_sheet(&sheet, points, notes, error);
    sheet_free(&sheet);
    return done;
}

bool points_read_file(const char *path, Buffer *points, Error *error) {
    return points_read_with_notes(path, points, &(PointNotes){0}, error);
}

bool points_read_with_notes(const char *path, Buffer *points, PointNotes *notes, Error *error) {
    Reader *reader = reader_open(path, error);
    const bool done = reader && points_read(reader_source(reader), points, notes, error);
    reader_close(reader);
    if (!done)
        error_prefix(error, source_name(path));
    return done;
}
