#include "common/io/text/homography.h"

#include "common/io/text/table.h"

enum { SIDE = 3, ENTRIES = SIDE * SIDE };

static bool read_entries(Table *list, double *entries, Error *error) {
    static const size_t columns[ENTRIES] = {0, 1, 2, 3, 4, 5, 6, 7, 8};
    const Row *row = &list->row;
    size_t count = 0;
    while (table_next_line(list, error)) {
        if (!list->has_row)
            return count == ENTRIES ||
                   error_set(error, "%zu numbers, where a homography has three rows of three",
                             count);
        const bool is_title = count == 0 && 2 * row_count_numbers(row) < row->count;
        if (row->comment || is_title)
            continue;
        if ((row->count != SIDE && row->count != ENTRIES) || count + row->count > ENTRIES)
            return error_set(error, "line %zu: a homography is three rows of three numbers",
                             list->lines.number);
        if (!table_get_numbers(list, columns, row->count, entries + count, error))
            return false;
        count += row->count;
    }
    return false;
}

static double determinant(const double *m) {
    return m[0] * (m[4] * m[8] - m[5] * m[7]) - m[1] * (m[3] * m[8] - m[5] * m[6]) +
           m[2] * (m[3] * m[7] - m[4] * m[6]);
}

bool homography_read(Source *source, Homography *homography, Error *error) {
    Table list;
    const bool done = table_start_list(&list, source, TEXT_LIMIT_SMALL, error) &&
                      read_entries(&list, homography->m, error) &&
                      (determinant(homography->m) != 0 ||
                       error_set(error, "the matrix is singular, so not a homography"));
    table_free(&list);
    return done;
}
