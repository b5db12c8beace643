#include "tools/features/keypoint_text.h"

#include "common/io/text/table.h"

enum { COLMAP_COLUMNS = 128, POINT_COLUMNS = 7 };

const char *const DESCRIPTOR_NAMES[] = {
    [FEATURES_NO_DESCRIPTOR] = "none",
    [FEATURES_BAD256] = "bad256",
    [FEATURES_BAD512] = "bad512",
    [FEATURES_SIFT] = "sift",
    NULL,
};

// An angle that would be rounded up to a full turn is written as 0.
static double printable_angle(float angle) {
    return angle < 359.995 ? angle : 0;
}

static bool append_hex_cell(const uint8_t *bytes, size_t count, Buffer *text, Error *error) {
    static const char digits[] = "0123456789abcdef";
    char *cell = buffer_extend(text, 1 + 2 * count, error);
    if (!cell)
        return false;
    *cell++ = '\t';
    for (size_t i = 0; i < count; i++) {
        *cell++ = digits[bytes[i] >> 4];
        *cell++ = digits[bytes[i] & 15];
    }
    return true;
}

bool keypoints_to_table(const Extraction *found, size_t frame, Encoding *encoding, Error *error) {
    const size_t size = features_descriptor_size(found->descriptor);
    Buffer *body = &encoding->body;
    if (!buffer_printf(&encoding->header, error, "frame\tx\ty\tsize\tangle\tresponse\tlevel%s%s\n",
                       size > 0 ? "\t" : "", size > 0 ? DESCRIPTOR_NAMES[found->descriptor] : ""))
        return false;
    encoding->only_marks_place = found->count == 0;
    if (found->count == 0)
        return table_append_blank_row(body, frame, POINT_COLUMNS + (size > 0), error);
    for (size_t i = 0; i < found->count; i++) {
        const Keypoint *point = &found->points[i];
        if (!table_append_number(body, (double)frame, 0, '\t', error) ||
            !table_append_number(body, point->x, 3, '\t', error) ||
            !table_append_number(body, point->y, 3, '\t', error) ||
            !table_append_number(body, point->size, 2, '\t', error) ||
            !table_append_number(body, printable_angle(point->angle), 2, '\t', error) ||
            !buffer_printf(body, error, "%.6g\t%d", point->response, point->level) ||
            (size > 0 && !append_hex_cell(found->descriptors + i * size, size, body, error)) ||
            !buffer_append(body, "\n", 1, error))
            return false;
    }
    return true;
}

// Ends a line with the bytes in decimal.
static bool append_colmap_columns(const uint8_t *bytes, Buffer *text, Error *error) {
    char line[COLMAP_COLUMNS * sizeof "255" + 1], *end = line;
    for (size_t i = 0; i < COLMAP_COLUMNS; i++) {
        *end++ = ' ';
        if (bytes[i] >= 100)
            *end++ = (char)('0' + bytes[i] / 100);
        if (bytes[i] >= 10)
            *end++ = (char)('0' + bytes[i] / 10 % 10);
        *end++ = (char)('0' + bytes[i] % 10);
    }
    *end++ = '\n';
    return buffer_append(text, line, (size_t)(end - line), error);
}

// COLMAP puts the centre of the top-left pixel at (0.5, 0.5), and takes SIFT's length alone.
bool keypoints_to_colmap(const Extraction *found, Buffer *text, Error *error) {
    static const uint8_t filler[COLMAP_COLUMNS] = {0};
    if (!buffer_printf(text, error, "%zu %d\n", found->count, COLMAP_COLUMNS))
        return false;
    for (size_t i = 0; i < found->count; i++) {
        const Keypoint *point = &found->points[i];
        const uint8_t *bytes =
            found->descriptor == FEATURES_SIFT ? found->descriptors + i * COLMAP_COLUMNS : filler;
        if (!buffer_printf(text, error, "%.3f %.3f %.3f %.5f", point->x + 0.5, point->y + 0.5,
                           point->size / 2.0, printable_angle(point->angle) * (M_PI / 180)) ||
            !append_colmap_columns(bytes, text, error))
            return false;
    }
    return true;
}
