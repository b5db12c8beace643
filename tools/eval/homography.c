#include "tools/eval/homography.h"

#include "common/io/sheet.h"

#include <dirent.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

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
        for (size_t column = 0; column < row.count; column++) {
            Error cause;
            if (!sheet_parse_number(sheet, row.cells[column], &entries[count++], &cause))
                return error_set(error, "line %zu: %s", row.line, cause.text);
        }
    }
    return count == ENTRIES ||
           error_set(error, "%zu numbers, where a homography has three rows of three", count);
}

static double determinant(const double *m) {
    return m[0] * (m[4] * m[8] - m[5] * m[7]) - m[1] * (m[3] * m[8] - m[5] * m[6]) +
           m[2] * (m[3] * m[7] - m[4] * m[6]);
}

bool homography_read_file(const char *path, Homography *homography, Error *error) {
    Sheet sheet = {0};
    Reader *file = reader_open(path, error);
    const bool done = file && sheet_read(&sheet, reader_source(file), error) &&
                      read_entries(&sheet, homography->m, error) &&
                      (determinant(homography->m) != 0 ||
                       error_set(error, "the matrix is singular, so not a homography"));
    sheet_free(&sheet);
    reader_close(file);
    if (!done)
        error_prefix(error, source_name(path));
    return done;
}

double homography_error(const Homography *homography, Point a, Point b) {
    const double *m = homography->m, depth = m[6] * a.x + m[7] * a.y + m[8];
    return hypot((m[0] * a.x + m[1] * a.y + m[2]) / depth - b.x,
                 (m[3] * a.x + m[4] * a.y + m[5]) / depth - b.y);
}

// Not told by its content, so that a damaged matrix is reported instead of skipped.
static bool is_homography_file(const char *path, const char *name) {
    struct stat status;
    return *name != '.' && strncasecmp(name, "README", strlen("README")) != 0 &&
           (stat(path, &status) != 0 || S_ISREG(status.st_mode)) && !format_is_raster_file(path) &&
           !folder_takes_file(path, CONTENT_KEYPOINTS);
}

bool list_homographies(const char *folder, Paths *paths, Error *error) {
    const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, NULL, versionsort);
    bool ok = count >= 0 || error_set(error, "%s: %s", folder, strerror(errno));
    Buffer path = {0};
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        path.size = 0;
        ok = ok && buffer_printf(&path, error, "%s%s%s", folder, slash, name) &&
             (!is_homography_file((const char *)path.data, name) ||
              paths_add(paths, (const char *)path.data, error));
        free(entries[i]);
    }
    free(entries);
    buffer_free(&path);
    return ok && (paths_count(paths) > 0 ||
                  error_set(error, "%s: no homographies in this folder", folder));
}
