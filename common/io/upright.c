#include "common/io/upright.h"

#include <string.h>

enum { TURN_BAND = 64 }; // columns turned together, so that their source rows stay in the cache

static void copy_pixels(const uint8_t *from, ptrdiff_t step, uint8_t *to, size_t count,
                        size_t pixel_size) {
    for (size_t i = 0; i < count; i++) {
        if (pixel_size == 1)
            to[i] = from[(ptrdiff_t)i * step];
        else
            memcpy(to + i * pixel_size, from + (ptrdiff_t)i * step, pixel_size);
    }
}

bool upright_turn(Image *picture, int orientation, Error *error) {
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
