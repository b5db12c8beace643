// The Harris response, which also ranks FAST's corners, and the peaks of the dense detector.
#pragma once

#include "kernels/features/features_math.h"
#include "kernels/features/features_stages.h"

// Sums of products of Sobel slopes. For the same bits everywhere, each column of the window is
// summed downwards, and then the columns from left to right.
typedef struct {
    float xx, xy, yy;
} SlopeSums;

// `weight` is the sum of the window's weights along one axis.
PORTABLE float harris_response(SlopeSums sums, int weight, float k) {
    const float sobel_gain = 8.0f * LEVEL_WHITE;
    const float to_mean = 1 / (sobel_gain * sobel_gain * (float)(weight * weight));
    const float xx = sums.xx * to_mean, xy = sums.xy * to_mean, yy = sums.yy * to_mean;
    return xx * yy - xy * xy - k * (xx + yy) * (xx + yy);
}

// From row `window - 1` of Pascal's triangle, which has a byte a weight here so that it folds to a
// constant.
PORTABLE float binomial_weight(int window, int tap) {
    const uint64_t row = window == 3 ? 0x010201 : window == 5 ? 0x0104060401 : 0x01060f140f0601;
    return (float)(int)(row >> 8 * tap & 0xff);
}

PORTABLE float binomial_response(SlopeSums sums, int window, float k) {
    return harris_response(sums, 1 << (window - 1), k);
}

// Whether the middle of three rows of responses is a corner.
PORTABLE bool harris_is_peak(const float *above, const float *at, const float *below, float least) {
    const float earlier = greater(greater(above[-1], above[0]), greater(above[1], at[-1]));
    const float later = greater(greater(at[1], below[-1]), greater(below[0], below[1]));
    return (*at > greater(earlier, least)) & (*at >= later);
}

// The top of the parabola through a peak and its two neighbours.
PORTABLE int8_t peak_shift(float before, float at, float after) {
    const float rise = at - before, fall = at - after;
    return (int8_t)rintf((rise - fall) / (rise + fall) * (0.5f * SHIFTS_PER_PIXEL));
}

PORTABLE CornerShift harris_shift(const float *above, const float *at, const float *below) {
    const CornerShift shift = {peak_shift(at[-1], *at, at[1]), peak_shift(*above, *at, *below)};
    return shift;
}
