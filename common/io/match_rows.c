#include "common/io/match_rows.h"

static const char *const COORDINATES[] = {"xa", "ya", "xb", "yb"};

bool table_holds_matches(const Table *table) {
    for (size_t i = 0; i < COUNT_OF(COORDINATES); i++)
        if (table_find_column(table, COORDINATES[i]) == TABLE_NO_COLUMN)
            return false;
    return true;
}

bool match_rows_advance(MatchRows *rows, Error *error) {
    const size_t before = rows->row_pair;
    if (!table_next_row(rows->table, &rows->has_row, error))
        return false;
    if (!rows->has_row || rows->pair_column == TABLE_NO_COLUMN)
        return true;
    return table_get_count(rows->table, rows->pair_column, &rows->row_pair, error) &&
           (rows->row_pair >= before ||
            error_set(error, "line %zu: goes back to pair %zu; rows must be in pair order",
                      rows->table->lines.number, rows->row_pair));
}

bool match_rows_start(MatchRows *rows, Table *table, Error *error) {
    *rows = (MatchRows){table, .pair_column = table_find_column(table, "pair")};
    for (size_t i = 0; i < COUNT_OF(COORDINATES); i++)
        rows->coordinate_columns[i] = table_find_column(table, COORDINATES[i]);
    return match_rows_advance(rows, error);
}

bool match_rows_get(const MatchRows *rows, Point *a, Point *b, Error *error) {
    float *const values[] = {&a->x, &a->y, &b->x, &b->y};
    for (size_t i = 0; i < COUNT_OF(values); i++)
        if (!table_get_number(rows->table, rows->coordinate_columns[i], values[i], error))
            return false;
    return true;
}

bool match_rows_check_end(const MatchRows *rows, Error *error) {
    return !rows->has_row ||
           error_set(error, "line %zu: a row for pair %zu, but the pictures given end at pair %zu",
                     rows->table->lines.number, rows->row_pair, rows->pairs_read - 1);
}
