#include "common/io/text/points.h"

#include "common/io/codecs.h"
#include "common/io/text/table.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <string.h>

// A table whose frames are in order for so many lines has no more rows of its first frame.
enum { ORDERED_LINES = 1000000 };

enum { POINT_X, POINT_Y, POINT_SIZE, POINT_ANGLE, POINT_RESPONSE, POINT_FRAME, POINT_COLUMNS };

typedef struct {
    size_t at[POINT_COLUMNS];
    bool named;         // a header names x and y
    size_t header_line; // the last line above the points, where none does
    size_t most_cells;  // that a row may fill under it
    bool is_aligned;    // by runs of tabs, so empty cells mean nothing
} PointColumns;

// The first column whose name is about the axis, as `x (px)`, `pos_x`, `centerX` and `xa` are.
static size_t find_mention(const Row *row, const char *axis) {
    for (size_t column = 0; column < row->count; column++) {
        const unsigned char *text = (const unsigned char *)row->cells[column];
        for (size_t i = 0; text[i]; i++) {
            const bool opens =
                i == 0 || !isalpha(text[i - 1]) || (islower(text[i - 1]) && isupper(text[i]));
            const bool closes = !isalpha(text[i + 1]) ||
                                (islower(text[i]) && isupper(text[i + 1])) || (i == 0 && !text[2]);
            if (tolower(text[i]) == *axis && opens && closes)
                return column;
        }
    }
    return TABLE_NO_COLUMN;
}

static bool find_named_columns(const Row *row, PointColumns *columns) {
    static const struct {
        size_t (*find)(const Row *, const char *);
        const char *x, *y;
    } namings[] = {{row_find, "x", "y"},
                   {find_mention, "x", "y"},
                   {row_find, "col", "row"},
                   {row_find, "column", "row"},
                   {row_find, "u", "v"}};
    for (size_t i = 0; i < COUNT_OF(namings) && row->count >= 2; i++) {
        const size_t x = namings[i].find(row, namings[i].x), y = namings[i].find(row, namings[i].y);
        if (x != TABLE_NO_COLUMN && y != TABLE_NO_COLUMN && x != y) {
            *columns = (PointColumns){.at = {x, y, row_find(row, "size"), row_find(row, "angle"),
                                             row_find(row, "response"), row_find(row, "frame")},
                                      .named = true,
                                      .most_cells = SIZE_MAX};
            return true;
        }
    }
    return false;
}

// A number, or one mistyped. Dates and times are neither.
static bool is_meant_as_number(const Row *row, size_t column) {
    const char *cell = row_cell(row, column);
    if (cell_is_number(cell) || row_lacks_value(row, column))
        return true;
    const bool starts_so = isdigit((unsigned char)cell[strspn(cell, "+-.OolI")]);
    return starts_so && !strpbrk(cell, ":/ ") && strchr(cell, '-') == strrchr(cell, '-');
}

// Tells a row of points, sound or not, from a title. A faulty first row must not pass for a title.
static bool is_data(const Table *list, const PointColumns *columns) {
    const Row *row = &list->row;
    const size_t x = columns->named ? columns->at[POINT_X] : row->indent;
    const size_t y = columns->named ? columns->at[POINT_Y] : x + 1;
    if ((is_meant_as_number(row, x) && is_meant_as_number(row, y) &&
         (*row_cell(row, x) || *row_cell(row, y))) ||
        (columns->named && row_count_numbers(row) >= 2) ||
        cell_is_number(row_cell(row, columns->at[POINT_FRAME])))
        return true;
    // Split at its spaces, a title such as "Camera 2" or "3 corners of the door" has a number too.
    if (list->separator == ' ' && !columns->named)
        return cell_is_number(row_cell(row, x)) && row->count == 2;
    return cell_is_number(row_cell(row, x)) || cell_is_number(row_cell(row, y));
}

static void drop_cell(Row *row, size_t column) {
    row->count--;
    memmove(row->cells + column, row->cells + column + 1, (row->count - column) * sizeof(char *));
}

// Leaves one cell for each column of a row that may be a header.
static void tidy_header(Row *row, char separator) {
    if (row->comment && row->count > 0)
        row->cells[0] += strspn(row->cells[0], "#%/ ");
    for (size_t column = row->count; separator == ' ' && column-- > 0;) {
        const char *cell = row->cells[column];
        if (!*cell || *cell == '(' || *cell == '[' || cell[strlen(cell) - 1] == ':')
            drop_cell(row, column);
    }
}

// Passes what lies above the points: titles, comments, and perhaps a header. `width` is that of the
// first row of points, or 0 if unknown, and `numbered` tells that it starts with 0 or 1.
static bool pass_header(Table *list, size_t width, bool numbered, PointColumns *columns,
                        Error *error) {
    *columns = (PointColumns){.most_cells = SIZE_MAX};
    for (size_t i = 0; i < POINT_COLUMNS; i++)
        columns->at[i] = TABLE_NO_COLUMN;
    Row *row = &list->row;
    while (table_next_line(list, error)) {
        if (!list->has_row || (!row->comment && is_data(list, columns)))
            return true;
        tidy_header(row, list->separator);
        // R and pandas give the row numbers no heading.
        const bool is_short = !row->comment && isblank((unsigned char)list->separator) &&
                              numbered && width == row->count + 1;
        // Prose may mention x and y too, so a comment or spaced words must be as wide as the data.
        const bool fits = width == 0 || width == row->count || is_short ||
                          (!row->comment && list->separator != ' ');
        if (fits && find_named_columns(row, columns)) {
            for (size_t i = 0; is_short && i < POINT_COLUMNS; i++)
                columns->at[i] += columns->at[i] != TABLE_NO_COLUMN;
        } else if (!columns->named) {
            columns->header_line = list->lines.number;
            columns->most_cells =
                !row->comment && (row_has(row, 0, "y") || row_has(row, 1, "x")) ? 0 : 2;
        }
    }
    return false;
}

// Stops on the first row of points. A header must fit that row, so a first pass looks for the row.
static bool find_columns(Table *list, PointColumns *columns, Error *error) {
    const Row *row = &list->row;
    lines_mark(&list->lines);
    if (!pass_header(list, 0, false, columns, error))
        return false;
    lines_rewind(&list->lines);
    if (!pass_header(list, list->has_row ? row->count : 0,
                     row_has(row, 0, "0") || row_has(row, 0, "1"), columns, error))
        return false;
    if (columns->named)
        return true;
    if (row->width == 0)
        return error_set(error, "the point list is empty");
    if (!list->has_row)
        return error_set(error, "no line starts with two numbers, and no header names x and y");
    columns->at[POINT_X] = row->indent;
    columns->at[POINT_Y] = row->indent + 1;
    columns->is_aligned = list->separator == '\t' && row->filled <= 2;
    // A first row with gaps that later rows fill is a header of numbers, as the `,0,1` of pandas.
    if (columns->header_line == 0 && row->filled < row->count &&
        (columns->is_aligned || row->indent > 0)) {
        columns->header_line = list->lines.number;
        columns->most_cells = row->filled;
    }
    return true;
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
        const double at[] = {number_value(x, header.number), number_value(y, header.number)};
        const Point point = {(float)at[0], (float)at[1]};
        if (!isfinite(point.x) || !isfinite(point.y))
            sound = error_set(error, "point %zu: (%g, %g) is not a position", i, at[0], at[1]);
        sound = sound && buffer_append(points, &point, sizeof point, error);
    }
    buffer_free(&bytes);
    return sound;
}

static bool append_point(Table *list, const size_t *columns, Buffer *points, Buffer *poses,
                         Error *error) {
    static const char *const names[] = {"x", "y", "size", "angle", "response"};
    const size_t count = poses ? COUNT_OF(names) : 2;
    double values[COUNT_OF(names)] = {0};
    for (size_t i = 0; i < count; i++)
        if (columns[i] != TABLE_NO_COLUMN && !*row_cell(&list->row, columns[i]))
            return error_set(error, "line %zu: %s is missing", list->lines.number, names[i]);
    if (!table_get_numbers(list, columns, count, values, error))
        return false;
    const Point point = {(float)values[POINT_X], (float)values[POINT_Y]};
    const PointPose pose = {(float)values[POINT_ANGLE], (float)values[POINT_SIZE],
                            (float)values[POINT_RESPONSE]};
    if (poses && columns[POINT_SIZE] != TABLE_NO_COLUMN && pose.size < FLT_MIN)
        return error_set(error, "line %zu: %g is not a size", list->lines.number,
                         values[POINT_SIZE]);
    return buffer_append(points, &point, sizeof point, error) &&
           (!poses || buffer_append(poses, &pose, sizeof pose, error));
}

static bool is_blank_frame(const Row *row, size_t frame_column) {
    bool blank = frame_column != TABLE_NO_COLUMN;
    for (size_t i = 0; blank && i < row->count; i++)
        blank = i == frame_column || row_lacks_value(row, i);
    return blank;
}

static bool read_list(Table *list, Buffer *points, PointNotes *notes, Error *error) {
    PointColumns columns;
    if (!find_columns(list, &columns, error))
        return false;
    const size_t *at = columns.at;
    Row *row = &list->row;
    notes->has_angle = at[POINT_ANGLE] != TABLE_NO_COLUMN;
    Buffer *poses = notes->has_angle || at[POINT_SIZE] != TABLE_NO_COLUMN ? notes->poses : NULL;
    if (at[POINT_FRAME] != TABLE_NO_COLUMN)
        list->lines.limit = TEXT_LIMIT_FRAME;
    double first_frame = NAN, frame = -INFINITY;
    bool sound = true, in_order = true;
    for (; sound && list->has_row; sound = table_next_line(list, error)) {
        // Where files were joined, the header comes again.
        if (row->comment ||
            (columns.named && row_has(row, at[POINT_X], "x") && row_has(row, at[POINT_Y], "y")))
            continue;
        if (row->filled > columns.most_cells)
            return error_set(error,
                             "line %zu: the header does not show which columns are x and y; name "
                             "them so, or keep only those two",
                             columns.header_line);
        for (size_t column = row->count; columns.is_aligned && column-- > at[POINT_X];)
            if (!*row->cells[column])
                drop_cell(row, column);
        const double before = frame;
        if (!table_get_numbers(list, &at[POINT_FRAME], 1, &frame, error))
            return false;
        first_frame = isnan(first_frame) ? frame : first_frame;
        in_order &= frame >= before;
        notes->has_other_frames |= frame != first_frame;
        if (frame != first_frame && in_order && list->lines.number > ORDERED_LINES)
            break;
        if (frame == first_frame && !is_blank_frame(row, at[POINT_FRAME]) &&
            !append_point(list, at, points, poses, error))
            return false;
    }
    return sound;
}

bool points_read(Source *source, Buffer *points, PointNotes *notes, Error *error) {
    const size_t held = source_fill(source, FORMAT_SNIFF_BYTES);
    const Format format = format_sniff(source_bytes(source), held);
    if (format == FORMAT_NPY)
        return read_array(source, points, error);
    if (format != FORMAT_UNKNOWN)
        return error_set(error, "a %s file, not a point list", format_title(format));
    Table list;
    const bool done = table_start_list(&list, source, TEXT_LIMIT_LIST, error) &&
                      read_list(&list, points, notes, error);
    table_free(&list);
    return done;
}

bool points_read_file(const char *path, Buffer *points, PointNotes *notes, Error *error) {
    Reader *reader = reader_open(path, error);
    const bool done = reader && points_read(reader_source(reader), points, notes, error);
    reader_close(reader);
    return done || source_blame(path, error);
}
