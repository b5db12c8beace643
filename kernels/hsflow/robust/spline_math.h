// A level as a cubic B-spline (Unser, "Splines: A Perfect Fit for Signal and Image Processing",
// 1999), which blurs far less between pixels than bicubic convolution does.
#pragma once

#include "kernels/shared/portable.h"

// Three taps stand in for the exact filter, which is recursive. Down first, then across.
PORTABLE float spline_sharpen(float before, float centre, float after) {
    const float gain = 0.35f;
    return centre + gain * ((centre - before) + (centre - after));
}

// The weights of four coefficients, six times too large.
typedef struct {
    float value[4], slope[4];
} SplineTaps;

// At `ahead` of the way from the second coefficient to the third.
PORTABLE SplineTaps spline_taps(float ahead) {
    const float behind = 1 - ahead, ahead_squared = ahead * ahead, behind_squared = behind * behind;
    const SplineTaps taps = {{behind_squared * behind, 4 + ahead_squared * (3 * ahead - 6),
                              4 + behind_squared * (3 * behind - 6), ahead_squared * ahead},
                             {-3 * behind_squared, ahead * (9 * ahead - 12),
                              behind * (12 - 9 * behind), 3 * ahead_squared}};
    return taps;
}

// SPLINE_GAIN times the value and its derivatives.
typedef struct {
    float value, x, y;
} SplineSample;

enum { SPLINE_GAIN = 36 };

PORTABLE float spline_sum(const float *weights, const float *terms) {
    return weights[0] * terms[0] + weights[1] * terms[1] + weights[2] * terms[2] +
           weights[3] * terms[3];
}

// An int holds any pixel's index, and lets the CPU gather a whole vector of them.
PORTABLE SplineSample spline_between_pixels(const float *spline, int width, int height, float x,
                                            float y) {
    const float at_x = clamp_float(x, 0, (float)(width - 1)),
                at_y = clamp_float(y, 0, (float)(height - 1));
    const int column = (int)at_x, row = (int)at_y;
    const SplineTaps across = spline_taps(at_x - (float)column),
                     down = spline_taps(at_y - (float)row);
    float values[4], slopes[4];
    UNROLLED
    for (int j = 0; j < 4; j++) {
        float terms[4];
        UNROLLED
        for (int i = 0; i < 4; i++)
            terms[i] = spline[clamp_int(row + j - 1, 0, height - 1) * width +
                              clamp_int(column + i - 1, 0, width - 1)];
        values[j] = spline_sum(across.value, terms);
        slopes[j] = spline_sum(across.slope, terms);
    }
    const SplineSample sample = {spline_sum(down.value, values), spline_sum(down.value, slopes),
                                 spline_sum(down.slope, values)};
    return sample;
}

// From the 3x3 coefficients around a pixel. The value has the bits that spline_between_pixels()
// gives there, so identical frames leave no residual.
PORTABLE SplineSample spline_on_pixel(const float *centre, int stride) {
    float values[3], slopes[3];
    UNROLLED
    for (int j = 0; j < 3; j++) {
        const float *row = centre + (j - 1) * stride;
        values[j] = row[-1] + 4 * row[0] + row[1];
        slopes[j] = 3 * (row[1] - row[-1]);
    }
    const SplineSample sample = {values[0] + 4 * values[1] + values[2],
                                 slopes[0] + 4 * slopes[1] + slopes[2],
                                 3 * (values[2] - values[0])};
    return sample;
}
