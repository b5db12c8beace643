#include "common/io/text/table_rows.h"

#include <math.h>

int point_rows_compare_labels(const void *a, const void *b) {
    const size_t first = ((const PointRow *)a)->label, second = ((const PointRow *)b)->label;
    return (first > second) - (first < second);
}

static bool read_next(PointRows *rows, Error *error) {
    Table *table = rows->table;
    const size_t *columns = rows->columns;
    const bool sound = table_next_row(table, error);
    rows->has_next = sound && table->has_row;
    if (!rows->has_next)
        return sound;
    const bool is_blank = table->frame_column != TABLE_NO_COLUMN &&
                          row_lacks_value(&table->row, columns[0]) &&
                          row_lacks_value(&table->row, columns[1]);
    double numbers[] = {NAN, NAN, 0, NAN};
    size_t label = 0;
    if (!is_blank && !(table_get_count(table, rows->label_column, &label, error) &&
                       table_get_numbers(table, columns, COUNT_OF(numbers), numbers, error)))
        return false;
    const size_t status = rows->status_column;
    TrackState state = row_has(&table->row, status, "new") ? STATE_NEW : STATE_ENDED;
    if (status == TABLE_NO_COLUMN || row_has(&table->row, status, "ok"))
        state = STATE_GOING;
    const Point place = {(float)numbers[0], (float)numbers[1]};
    rows->goes_back = table->frame < rows->next.frame;
    rows->next =
        (PointRow){table->frame, label, place, (float)numbers[2], (float)numbers[3], state};
    return true;
}

bool point_rows_start(PointRows *rows, Table *table, Error *error) {
    static const char *const names[] = {"x", "y", "size", "angle"};
    *rows = (PointRows){.table = table};
    rows->holds_tracks = table_find_column(table, "id") != TABLE_NO_COLUMN;
    rows->label_column = table_find_column(table, rows->holds_tracks ? "id" : "level");
    rows->status_column = table_find_column(table, "status");
    for (size_t i = 0; i < COUNT_OF(names); i++)
        rows->columns[i] = table_find_column(table, names[i]);
    if (rows->columns[0] == TABLE_NO_COLUMN || rows->columns[1] == TABLE_NO_COLUMN)
        return error_set(error, "text, but not a table of keypoints, tracks or matches, whose "
                                "header names x and y, or xa, ya, xb and yb");
    table->may_restart = true;
    return read_next(rows, error);
}

bool point_rows_take_frame(PointRows *rows, size_t frame, Buffer *taken, Error *error) {
    while (rows->has_next && !rows->goes_back && rows->next.frame == frame)
        if ((!isnan(rows->next.place.x) &&
             !buffer_append(taken, &rows->next, sizeof(PointRow), error)) ||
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

static const char *const COORDINATES[] = {"xa", "ya", "xb", "yb"};

bool table_holds_matches(const Table *table) {
    for (size_t i = 0; i < COUNT_OF(COORDINATES); i++)
        if (table_find_column(table, COORDINATES[i]) == TABLE_NO_COLUMN)
            return false;
    return true;
}

bool match_rows_advance(MatchRows *rows, Error *error) {
    const bool sound = table_next_row(rows->table, error);
    rows->has_row = rows->table->has_row;
    rows->row_pair = rows->table->frame;
    return sound;
}

bool match_rows_start(MatchRows *rows, Table *table, Error *error) {
    *rows = (MatchRows){.table = table};
    for (size_t i = 0; i < COUNT_OF(COORDINATES); i++)
        rows->coordinate_columns[i] = table_find_column(table, COORDINATES[i]);
    return match_rows_advance(rows, error);
}

bool match_rows_get(const MatchRows *rows, Point *a, Point *b, Error *error) {
    double ends[COUNT_OF(COORDINATES)] = {0};
    const bool sound =
        table_get_numbers(rows->table, rows->coordinate_columns, COUNT_OF(ends), ends, error);
    *a = (Point){(float)ends[0], (float)ends[1]};
    *b = (Point){(float)ends[2], (float)ends[3]};
    return sound;
}

bool match_rows_check_end(const MatchRows *rows, Error *error) {
    return !rows->has_row ||
           error_set(error, "line %zu: a row for pair %zu, but the pictures given end at pair %zu",
                     rows->table->lines.number, rows->row_pair, rows->pairs_read - 1);
}
