#include "common/io/exif.h"

#include "common/io/raster.h"

#include <string.h>

enum { TAG_ORIENTATION = 0x0112, TAG_PICTURE_LIST = 0xb002, TYPE_LONG = 4 };
enum { ENTRY_BYTES = 12, ENTRY_TYPE = 2, ENTRY_COUNT = 4, ENTRY_VALUE = 8 };
enum { PICTURE_BYTES = 16, PICTURE_SIZE = 4, PICTURE_OFFSET = 8 };
enum { TURN_BAND = 64 }; // columns turned together, so that their source rows stay in the cache

typedef struct {
    const uint8_t *bytes;
    size_t size;
} Tiff;

// 0 outside the data.
static size_t field(Tiff tiff, size_t offset, size_t size) {
    if (offset > tiff.size || size > tiff.size - offset)
        return 0;
    return (size_t)unsigned_value(tiff.bytes + offset, size, tiff.bytes[0] == 'M');
}

// The offset of a tag's entry in the first directory, or 0.
static size_t find_entry(Tiff tiff, size_t tag) {
    if (field(tiff, 2, 2) != 42)
        return 0;
    const size_t directory = field(tiff, 4, 4), count = field(tiff, directory, 2);
    for (size_t i = 0; i < count && i * ENTRY_BYTES < tiff.size; i++)
        if (field(tiff, directory + 2 + i * ENTRY_BYTES, 2) == tag)
            return directory + 2 + i * ENTRY_BYTES;
    return 0;
}

int exif_orientation(const uint8_t *tiff, size_t size) {
    const Tiff data = {tiff, size};
    const size_t entry = find_entry(data, TAG_ORIENTATION);
    if (entry == 0)
        return 1;
    const size_t value_size = field(data, entry + ENTRY_TYPE, 2) == TYPE_LONG ? 4 : 2;
    const size_t value = field(data, entry + ENTRY_VALUE, value_size);
    return value >= 1 && value <= 8 ? (int)value : 1;
}

bool exif_find_appended(const uint8_t *tiff, size_t size, uint64_t *start, uint64_t *end) {
    const Tiff data = {tiff, size};
    const size_t entry = find_entry(data, TAG_PICTURE_LIST);
    if (entry == 0)
        return false;
    const size_t list = field(data, entry + ENTRY_VALUE, 4);
    const size_t list_end = list + field(data, entry + ENTRY_COUNT, 4);
    *start = UINT64_MAX;
    *end = 0;
    for (size_t at = list; at + PICTURE_BYTES <= list_end && at < size; at += PICTURE_BYTES) {
        const uint64_t offset = field(data, at + PICTURE_OFFSET, 4);
        const uint64_t after = offset + field(data, at + PICTURE_SIZE, 4);
        if (offset == 0) // the main picture
            continue;
        *start = offset < *start ? offset : *start;
        *end = after > *end ? after : *end;
    }
    return *end > 0;
}

static void copy_pixels(const uint8_t *from, ptrdiff_t step, uint8_t *to, size_t count,
                        size_t pixel_size) {
    for (size_t i = 0; i < count; i++) {
        if (pixel_size == 1)
            to[i] = from[(ptrdiff_t)i * step];
        else
            memcpy(to + i * pixel_size, from + (ptrdiff_t)i * step, pixel_size);
    }
}

bool exif_make_upright(Image *picture, int orientation, Error *error) {
    if (orientation == 1)
        return true;
    const bool transposed = orientation >= 5;
    const bool from_right = orientation == 2 || orientation == 3 || orientation >= 7;
    const bool from_bottom =
        orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
    Image upright = {0};
    if (!image_reshape(&upright, transposed ? picture->height : picture->width,
                       transposed ? picture->width : picture->height, picture->channels,
                       picture->type, error))
        return false;

    const size_t pixel = picture->channels * sample_size(picture->type);
    const uint8_t *corner = image_row(picture, from_bottom ? picture->height - 1 : 0);
    corner += from_right ? (picture->width - 1) * pixel : 0;
    const ptrdiff_t along = (from_right ? -1 : 1) * (ptrdiff_t)pixel;
    const ptrdiff_t across = (from_bottom ? -1 : 1) * (ptrdiff_t)(picture->width * pixel);
    const ptrdiff_t x_step = transposed ? across : along, y_step = transposed ? along : across;
    for (size_t x = 0; x < upright.width; x += TURN_BAND) {
        const size_t count = upright.width - x < TURN_BAND ? upright.width - x : TURN_BAND;
        for (size_t y = 0; y < upright.height; y++)
            copy_pixels(corner + (ptrdiff_t)x * x_step + (ptrdiff_t)y * y_step, x_step,
                        (uint8_t *)image_row(&upright, y) + x * pixel, count, pixel);
    }
    // Copied back, as callers rely on their storage being reused.
    memcpy(picture->data, upright.data, image_byte_count(&upright));
    picture->width = upright.width;
    picture->height = upright.height;
    image_free(&upright);
    return true;
}
