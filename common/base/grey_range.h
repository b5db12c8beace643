// Which sample of a picture is black, and which is white.
#pragma once

#include "common/base/image.h"

BEGIN_C_API

// Empty where `white` is not above `black`: the picture has one value, or none.
typedef struct {
    float black, white;
} GreyRange;

static inline bool grey_range_is_empty(GreyRange range) {
    return !(range.white > range.black);
}

// From the darkest to the brightest sample that belongs to the scene. Stray pixels, dead lines and
// glints lie outside it, and it follows any offset and positive scale of the samples. `mask` is
// NULL, or a byte for each pixel, which has no say where that is zero.
GreyRange grey_range_measure(const Image *picture, const uint8_t *mask);

// The range to show or compute with: an 8-bit picture keeps its own, and any other is measured.
static inline GreyRange grey_range_of(const Image *picture, const uint8_t *mask) {
    const GreyRange declared = {0, picture->white};
    return picture->type == SAMPLE_U8 ? declared : grey_range_measure(picture, mask);
}

// What makes white 255 once black is taken off. It is 0 for an empty range.
static inline float grey_range_gain(GreyRange range) {
    return grey_range_is_empty(range) ? 0 : (float)(255 / ((double)range.white - range.black));
}

// From 0 to 255. NaN is 0.
static inline float grey_range_level(GreyRange range, float sample) {
    const float level = (sample - range.black) * grey_range_gain(range);
    return level > 0 ? (level < 255 ? level : 255) : 0;
}

END_C_API
