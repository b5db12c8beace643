// The dense Harris detector's maths, for both back ends.
#pragma once

#include "kernels/features/features_math.h"
#include "kernels/features/features_stages.h"

// Row `window - 1` of Pascal's triangle.
PORTABLE float binomial_weight(int window, int tap) {
    int weight = 1;
    for (int i = 0; i < tap; i++)
        weight = weight * (window - 1 - i) / (i + 1);
    return (float)weight;
}

PORTABLE float binomial_response(SlopeSums sums, int window, float k) {
    return harris_response(sums, 1 << (window - 1), k);
}

// Whether the middle of three rows of responses is a corner.
PORTABLE bool harris_is_peak(const float *above, const float *at, const float *below, float least) {
    return (*at > least) & IS_PEAK(above, at, below);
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
