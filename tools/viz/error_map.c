#include "tools/viz/error_map.h"

// The most error of each class but the last, in pixels.
static const double CLASS_ENDS[ERROR_COLOURS - 1] = {0.25, 0.5, 1, 2, 3, 5, 10, 20};
static const Colour LEFT_OUT = {{0, 0, 0}}, HOLE = {{255, 255, 255}};

static size_t class_of(double squared_error) {
    size_t passed = 0;
    for (size_t i = 0; i < COUNT_OF(CLASS_ENDS); i++)
        passed += squared_error > CLASS_ENDS[i] * CLASS_ENDS[i];
    return passed;
}

bool error_map_draw(const Comparer *comparer, const Item *item, const Palette *palette,
                    Image *picture, Error *error) {
    Comparison comparison;
    const Image *states = &comparison.states;
    const bool ok = comparison_make(comparer, item, &comparison, error) &&
                    image_reshape(picture, states->width, states->height, 3, SAMPLE_U8, error);
    const bool shows_holes = comparer->settings->holes != HOLES_FILL;
    Colour *pixels = picture->data;
    for (size_t i = 0; ok && i < image_sample_count(states); i++) {
        const PixelState state = ((const uint8_t *)states->data)[i];
        if (state == PIXEL_LEFT_OUT)
            pixels[i] = LEFT_OUT;
        else if (state == PIXEL_HOLE && shows_holes)
            pixels[i] = HOLE;
        else
            pixels[i] = palette->errors[class_of(comparison_squared_error(&comparison, i))];
    }
    comparison_free(&comparison);
    return ok;
}
