// Polynomial expansion. Around a pixel, a frame is modelled as
//   f(p) = c + b'p + p'Ap,   b = (x, y),   A = [xx, xy/2; xy/2, yy].
// Moving it by d keeps A and turns b into b - 2Ad, so two fits give two equations for d.
#pragma once

#include "kernels/farneback/farneback.h"

// A fit's terms but xy, which has its own array so that these are one aligned load.
typedef struct __attribute__((aligned(16))) {
    float x, y, xx, yy;
} AxisTerms;

typedef struct {
    AxisTerms axes;
    float xy;
} Fit;

// The fits of one level, packed. Each array has room for expansion_capacity() elements.
typedef struct {
    AxisTerms *axes;
    float *xy;
} Expansion;

// Even a level one pixel wide or high is read in blocks of 2x2, so what follows its fits must be 0.
PORTABLE size_t expansion_capacity(int width, int height) {
    return pixel_index(1, max_int(height, 2), width);
}

// Under Gaussian weights the least-squares fit separates into three filters, given here from the
// centre outwards: a weighted mean, a slope (odd) and half a second derivative (even, sum zero).
typedef struct {
    int radius;
    float mean[FARNEBACK_MAX_POLY_N + 1];
    float slope[FARNEBACK_MAX_POLY_N + 1];
    float curve[FARNEBACK_MAX_POLY_N + 1];
} FitFilters;

// The three filters' results down a column.
typedef struct {
    float mean, slope, curve;
} ColumnFit;

PORTABLE ColumnFit column_fit_start(const FitFilters *filters, float centre) {
    const ColumnFit fit = {filters->mean[0] * centre, 0, 0};
    return fit;
}

// Adds the samples `distance` away. Taking differences first keeps flat areas exactly flat.
PORTABLE ColumnFit column_fit_add(ColumnFit fit, const FitFilters *filters, int distance,
                                  float above, float centre, float below) {
    fit.mean = mul_add(filters->mean[distance], above + below, fit.mean);
    fit.slope = mul_add(filters->slope[distance], below - above, fit.slope);
    fit.curve = mul_add(filters->curve[distance], (above - centre) + (below - centre), fit.curve);
    return fit;
}

PORTABLE Fit fit_start(const FitFilters *filters, ColumnFit centre) {
    const Fit fit = {{0, filters->mean[0] * centre.slope, 0, filters->mean[0] * centre.curve}, 0};
    return fit;
}

PORTABLE Fit fit_add(Fit fit, const FitFilters *filters, int distance, ColumnFit left,
                     float centre_mean, ColumnFit right) {
    const float mean = filters->mean[distance], slope = filters->slope[distance];
    const float bend = (left.mean - centre_mean) + (right.mean - centre_mean);
    fit.axes.x = mul_add(slope, right.mean - left.mean, fit.axes.x);
    fit.axes.y = mul_add(mean, left.slope + right.slope, fit.axes.y);
    fit.axes.xx = mul_add(filters->curve[distance], bend, fit.axes.xx);
    fit.axes.yy = mul_add(mean, left.curve + right.curve, fit.axes.yy);
    fit.xy = mul_add(slope, right.slope - left.slope, fit.xy);
    return fit;
}
