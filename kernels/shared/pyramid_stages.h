// One step down a pyramid, and the maths that its back ends share.
#pragma once

#include "kernels/device/stage.h"
#include "kernels/shared/frame.h"

enum { PYRAMID_RADIUS = 2, PYRAMID_TAPS = 2 * PYRAMID_RADIUS + 1 };

typedef struct {
    Frame source;
    float *copy; // the source as floats, or NULL
    float *half; // the next level, or NULL
} PyramidJob;

DECLARE_STAGE(pyramid_halve, PyramidJob)

PORTABLE int pyramid_half_side(int side) {
    return (side + 1) / 2;
}

// Applied down the columns first, then along the rows.
PORTABLE float pyramid_smooth(float a, float b, float c, float d, float e) {
    return ((a + e) + 4 * (b + d) + 6 * c) * (1.0f / 16);
}
