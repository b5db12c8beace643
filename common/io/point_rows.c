#include "common/io/point_rows.h"

#include <math.h>
#include <strings.h>

int point_rows_compare_labels(const void *a, const void *b) {
    const size_t first = ((const PointRow *)a)->label, second = ((const PointRow *)b)->label;
    return (first > second) - (first < second);
}

static bool get_optional_count(const Table *table, size_t column, size_t *count, Error *error) {
    return column == TABLE_NO_COLUMN || table_get_count(table, column, count, error);
}

static bool get_optional_number(const Table *table, size_t column, float *value, Error *error) {
    return column == TABLE_NO_COLUMN || table_get_number(table, column, value, error);
}

static bool get_point(const PointRows *rows, PointRow *row, Error *error) {
    const Table *table = rows->table;
    if (rows->columns.status != TABLE_NO_COLUMN) {
        const char *status = table->cells[rows->columns.status];
        row->state = strcasecmp(status, "ok") == 0    ? STATE_GOING
                     : strcasecmp(status, "new") == 0 ? STATE_NEW
                                                      : STATE_ENDED;
    }
    return get_optional_count(table, rows->columns.label, &row->label, error) &&
           table_get_number(table, rows->columns.x, &row->place.x, error) &&
           table_get_number(table, rows->columns.y, &row->place.y, error) &&
           get_optional_number(table, rows->columns.size, &row->size, error) &&
           get_optional_number(table, rows->columns.angle, &row->angle, error);
}

static bool read_next(PointRows *rows, Error *error) {
    const Table *table = rows->table;
    if (!table_next_row(rows->table, &rows->has_next, error))
        return false;
    if (!rows->has_next)
        return true;
    PointRow row = {.angle = NAN};
    rows->next_is_blank = rows->columns.frame != TABLE_NO_COLUMN &&
                          table_lacks_value(table, rows->columns.x) &&
                          table_lacks_value(table, rows->columns.y);
    if (!get_optional_count(table, rows->columns.frame, &row.frame, error) ||
        (!rows->next_is_blank && !get_point(rows, &row, error)))
        return false;
    rows->goes_back = row.frame < rows->next.frame;
    rows->next = row;
    return true;
}

bool point_rows_start(PointRows *rows, Table *table, Error *error) {
    *rows = (PointRows){.table = table};
    rows->holds_tracks = table_find_column(table, "id") != TABLE_NO_COLUMN;
    rows->columns.frame = table_find_column(table, "frame");
    rows->columns.x = table_find_column(table, "x");
    rows->columns.y = table_find_column(table, "y");
    rows->columns.label = table_find_column(table, rows->holds_tracks ? "id" : "level");
    rows->columns.size = table_find_column(table, "size");
    rows->columns.angle = table_find_column(table, "angle");
    rows->columns.status = table_find_column(table, "status");
    if (rows->columns.x == TABLE_NO_COLUMN || rows->columns.y == TABLE_NO_COLUMN)
        return error_set(error, "text, but not a table of keypoints, tracks or matches, whose "
                                "tab-separated header names x and y, or xa, ya, xb and yb");
    return read_next(rows, error);
}

bool point_rows_take_frame(PointRows *rows, size_t frame, Buffer *taken, Error *error) {
    while (rows->has_next && !rows->goes_back && rows->next.frame == frame)
        if ((!rows->next_is_blank && !buffer_append(taken, &rows->next, sizeof(PointRow), error)) ||
            !read_next(rows, error))
            return false;
    return true;
}

bool point_rows_restart(PointRows *rows) {
    const bool restarts = rows->goes_back;
    rows->goes_back = false;
    return restarts;
}

bool point_rows_check_end(const PointRows *rows, size_t frames_given, Error *error) {
    const size_t line = rows->table->lines.number;
    if (!rows->has_next)
        return true;
    if (rows->goes_back)
        return error_set(error,
                         "line %zu: goes back to frame %zu, but no further sequence is given; "
                         "rows must be in frame order",
                         line, rows->next.frame);
    return error_set(error, "line %zu: a row for frame %zu, but the frames given end at %zu", line,
                     rows->next.frame, frames_given - 1);
}
