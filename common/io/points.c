#include "common/io/points.h"

#include "common/io/codecs.h"
#include "common/io/point_columns.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

static bool append_point(double x, double y, Buffer *points, Error *error) {
    if (!isfinite((float)x) || !isfinite((float)y))
        return error_set(error, "(%g, %g) is not a position", x, y);
    return buffer_append(points, &(Point){(float)x, (float)y}, sizeof(Point), error);
}

static bool fail_at(const char *unit, size_t number, Error *error) {
    char place[48];
    (void)snprintf(place, sizeof place, "%s %zu", unit, number);
    return error_blame(error, place);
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

static bool get_value(const Sheet *sheet, const SheetRow *row, size_t column, const char *name,
                      double *value, Error *error) {
    const char *cell = sheet_cell(row, column);
    return *cell ? sheet_parse_number(sheet, cell, value, error)
                 : error_set(error, "%s is missing", name);
}

static bool append_pose(const Sheet *sheet, const SheetRow *row, const PointColumns *columns,
                        Buffer *poses, Error *error) {
    double size = 0, angle = 0, response = 0;
    const bool sized = columns->size != NO_COLUMN, angled = columns->angle != NO_COLUMN;
    if ((sized && !get_value(sheet, row, columns->size, "size", &size, error)) ||
        (angled && !get_value(sheet, row, columns->angle, "angle", &angle, error)) ||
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

static bool is_blank_frame(const SheetRow *row, const PointColumns *columns) {
    bool blank = columns->frame != NO_COLUMN;
    for (size_t i = 0; i < row->count; i++)
        blank &= i == columns->frame || sheet_is_missing_value(row->cells[i]);
    return blank;
}

static bool append_rows(Sheet *sheet, const PointColumns *columns, Buffer *points,
                        PointNotes *notes, Error *error) {
    Buffer *poses = columns->posed ? notes->poses : NULL;
    SheetRow row;
    for (size_t i = columns->first_row; i < sheet->row_count; i++) {
        if (point_columns_get_row(sheet, i, columns, &row)) {
            const size_t read[] = {columns->x, columns->y, columns->size, columns->angle,
                                   columns->response};
            for (size_t k = 0; k < (poses ? COUNT_OF(read) : 2); k++)
                sheet_note_number(sheet, sheet_cell(&row, read[k]));
        }
    }
    double first_frame = NAN;
    for (size_t i = columns->first_row; i < sheet->row_count; i++) {
        if (!point_columns_get_row(sheet, i, columns, &row))
            continue;
        double x = 0, y = 0, frame = 0;
        if (columns->frame != NO_COLUMN &&
            !get_value(sheet, &row, columns->frame, "frame", &frame, error))
            return fail_at("line", row.line, error);
        first_frame = isnan(first_frame) ? frame : first_frame;
        notes->has_other_frames |= frame != first_frame;
        if (frame == first_frame && !is_blank_frame(&row, columns) &&
            !(get_value(sheet, &row, columns->x, "x", &x, error) &&
              get_value(sheet, &row, columns->y, "y", &y, error) &&
              append_point(x, y, points, error) &&
              (!poses || append_pose(sheet, &row, columns, poses, error))))
            return fail_at("line", row.line, error);
    }
    return true;
}

static bool read_sheet(Sheet *sheet, Buffer *points, PointNotes *notes, Error *error) {
    PointColumns columns;
    if (!point_columns_find(sheet, &columns, error))
        return false;
    notes->has_angle = columns.posed && columns.angle != NO_COLUMN;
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

bool points_read_file(const char *path, Buffer *points, PointNotes *notes, Error *error) {
    Reader *reader = reader_open(path, error);
    const bool done = reader && points_read(reader_source(reader), points, notes, error);
    reader_close(reader);
    return done || source_blame(path, error);
}
