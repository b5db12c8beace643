#include "common/io/homography.h"

#include "common/io/lines.h"
#include "common/io/sheet.h"

enum { SIDE = 3, ENTRIES = SIDE * SIDE };

static void note_numbers(Sheet *sheet) {
    SheetRow row;
    for (size_t i = 0; i < sheet->row_count; i++) {
        sheet_get_row(sheet, i, &row);
        for (size_t column = 0; column < row.count && !row.comment; column++)
            sheet_note_number(sheet, row.cells[column]);
    }
}

static bool is_title(const SheetRow *row) {
    size_t numbers = 0;
    for (size_t column = 0; column < row->count; column++)
        numbers += sheet_is_number(row->cells[column]);
    return 2 * numbers < row->count;
}

static bool read_entries(Sheet *sheet, double *entries, Error *error) {
    SheetRow row;
    size_t count = 0;
    note_numbers(sheet);
    for (size_t i = 0; i < sheet->row_count; i++) {
        sheet_get_row(sheet, i, &row);
        if (row.comment || (count == 0 && is_title(&row)))
            continue;
        if ((row.count != SIDE && row.count != ENTRIES) || count + row.count > ENTRIES)
            return error_set(error, "line %zu: a homography is three rows of three numbers",
                             row.line);
        for (size_t column = 0; column < row.count; column++)
            if (!sheet_parse_number(sheet, row.cells[column], &entries[count++], error))
                return lines_blame(row.line, error);
    }
    return count == ENTRIES ||
           error_set(error, "%zu numbers, where a homography has three rows of three", count);
}

static double determinant(const double *m) {
    return m[0] * (m[4] * m[8] - m[5] * m[7]) - m[1] * (m[3] * m[8] - m[5] * m[6]) +
           m[2] * (m[3] * m[7] - m[4] * m[6]);
}

bool homography_read(Source *source, Homography *homography, Error *error) {
    Sheet sheet = {0};
    const bool done = sheet_read(&sheet, source, error) &&
                      read_entries(&sheet, homography->m, error) &&
                      (determinant(homography->m) != 0 ||
                       error_set(error, "the matrix is singular, so not a homography"));
    sheet_free(&sheet);
    return done;
}
