// The per-pixel maths of both back ends. Around a pixel, a frame is modelled as
//   f(p) = c + b'p + p'Ap,   b = (x, y),   A = [xx, xy/2; xy/2, yy].
// Moving it by d keeps A and turns b into b - 2Ad, so two fits give two equations for d.
#pragma once

#include "kernels/farneback/farneback.h"

// ---- Pyramid

// Mirrors about the first and the last sample.
PORTABLE int mirror_index(int index, int count) {
    const int folded = index < 0 ? -index : index;
    return max_int(min_int(folded, 2 * (count - 1) - folded), 0);
}

// A level samples the blurred frame between pixels. Blur and interpolation together are one
// filter of 2 radius + 2 taps, from `radius` before the first of the two pixels.
PORTABLE int shrink_tap_count(int radius) {
    return 2 * radius + 2;
}

// `blur` has a zero before and after its weights.
PORTABLE float shrink_weight(const float *blur, int tap, float share) {
    return mul_add(share, blur[tap] - blur[tap + 1], blur[tap + 1]);
}

// ---- Polynomial expansion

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

// Even a level one pixel wide or high is read, to no effect, in blocks of 2x2.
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

// ---- Matrix update

// Where a pixel's flow leads, among the 2x2 fits from `corner` on.
typedef struct {
    int corner; // below IMAGE_MAX_PIXELS
    float across, down;
} Landing;

PORTABLE bool lands_inside(int x, int y, FlowVector flow, int width, int height) {
    const float to_x = (float)x + flow.u, to_y = (float)y + flow.v;
    return (to_x >= 0) & (to_x < (float)(width - 1)) & (to_y >= 0) & (to_y < (float)(height - 1));
}

// Outside the level it is safe to read but means nothing.
PORTABLE Landing find_landing(int x, int y, FlowVector flow, int width, int height) {
    const float to_x = (float)x + flow.u, to_y = (float)y + flow.v;
    const int left = max_int(min_int((int)to_x, width - 2), 0);
    const int top = max_int(min_int((int)to_y, height - 2), 0);
    const Landing landing = {top * width + left, to_x - (float)left, to_y - (float)top};
    return landing;
}

PORTABLE float blend(float a, float b, float share) {
    return mul_add(share, b - a, a);
}

PORTABLE Fit blend_fits(Fit a, Fit b, float share) {
    const Fit fit = {{blend(a.axes.x, b.axes.x, share), blend(a.axes.y, b.axes.y, share),
                      blend(a.axes.xx, b.axes.xx, share), blend(a.axes.yy, b.axes.yy, share)},
                     blend(a.xy, b.xy, share)};
    return fit;
}

PORTABLE Fit fit_at(Expansion expansion, ptrdiff_t index) {
    const Fit fit = {expansion.axes[index], expansion.xy[index]};
    return fit;
}

PORTABLE Fit sample_fit(Expansion expansion, int width, Landing landing) {
    const ptrdiff_t upper = landing.corner, lower = landing.corner + width;
    const Fit left = blend_fits(fit_at(expansion, upper), fit_at(expansion, lower), landing.down);
    const Fit right =
        blend_fits(fit_at(expansion, upper + 1), fit_at(expansion, lower + 1), landing.down);
    return blend_fits(left, right, landing.across);
}

// Fits near an edge rest on repeated pixels, so their weight ramps up over the first few.
PORTABLE float edge_trust(int distance) {
    enum { RAMP_PIXELS = 8 };
    return (float)min_int(distance + 1, RAMP_PIXELS) * (1.0f / RAMP_PIXELS);
}

PORTABLE float axis_trust(int index, int count) {
    return edge_trust(index) * edge_trust(count - 1 - index);
}

// The normal equations G d = h of a pixel, or their sum over a window.
enum { G_XX, G_XY, G_YY, H_X, H_Y, EQUATION_TERMS };

typedef struct {
    float terms[EQUATION_TERMS];
} Equations;

// `to` is the second frame's fit where `flow` leads. Outside the frame it is taken to have the
// first frame's A and no slope.
PORTABLE Equations make_equations(Fit from, Fit to, bool inside, FlowVector flow, float trust) {
    const float half = 0.5f * trust;
    const float xx = half * (from.axes.xx + (inside ? to.axes.xx : from.axes.xx));
    const float yy = half * (from.axes.yy + (inside ? to.axes.yy : from.axes.yy));
    const float xy = 0.5f * half * (from.xy + (inside ? to.xy : from.xy));
    const float change_x = half * (from.axes.x - (inside ? to.axes.x : 0));
    const float change_y = half * (from.axes.y - (inside ? to.axes.y : 0));
    const float bx = mul_add(xx, flow.u, mul_add(xy, flow.v, change_x));
    const float by = mul_add(xy, flow.u, mul_add(yy, flow.v, change_y));
    const Equations equations = {{mul_add(xx, xx, xy * xy), (xx + yy) * xy,
                                  mul_add(yy, yy, xy * xy), mul_add(xx, bx, xy * by),
                                  mul_add(xy, bx, yy * by)}};
    return equations;
}

// ---- Window and flow update

enum { WINDOW_MAX_RADIUS = FARNEBACK_MAX_WINDOW / 2, WINDOW_LEAST_BOX_RADIUS = 3 };

// The same weights apply along both axes.
typedef struct {
    int radius;
    bool box;      // all weights are 1 and radius >= WINDOW_LEAST_BOX_RADIUS: sums can be shared
    float damping; // added to the determinant; draws the flow to 0 where there is no texture
    float weights[WINDOW_MAX_RADIUS + 1]; // from the centre outwards
} Window;

// Of the window's 2 radius + 1 taps.
PORTABLE float window_weight(const Window *window, int tap) {
    return window->weights[max_int(tap - window->radius, window->radius - tap)];
}

// Keeps even NaN finite, and any real motion as it is.
PORTABLE float limit_motion(float motion) {
    const float most = 65536;
    const float raised = motion > -most ? motion : -most;
    return raised < most ? raised : most;
}

PORTABLE FlowVector solve_equations(Equations sum, float damping) {
    const float *t = sum.terms;
    // Along a straight edge the determinant is all rounding error, and may even be negative.
    const float diagonal = t[G_XX] * t[G_YY], noise = 4e-6f * diagonal;
    const float determinant = mul_add(-t[G_XY], t[G_XY], diagonal);
    const float inverse = 1 / ((determinant > noise ? determinant : noise) + damping);
    const FlowVector flow = {limit_motion(mul_add(t[G_YY], t[H_X], -t[G_XY] * t[H_Y]) * inverse),
                             limit_motion(mul_add(t[G_XX], t[H_Y], -t[G_XY] * t[H_X]) * inverse)};
    return flow;
}
