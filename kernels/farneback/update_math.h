// The update: a pixel's terms are the normal equations G d = h, from its own fit and the second
// frame's where its vector leads.
#pragma once

#include "kernels/farneback/window_math.h"

// A place among the 2x2 fits from `corner` on.
typedef struct {
    int corner; // below IMAGE_MAX_PIXELS
    float across, down;
} Landing;

PORTABLE Landing find_landing(Place place, int width, int height) {
    const Place inside = clamp_place(place, last_place(width, height));
    const int left = min_int((int)inside.x, max_int(width - 2, 0));
    const int top = min_int((int)inside.y, max_int(height - 2, 0));
    const Landing landing = {top * width + left, inside.x - (float)left, inside.y - (float)top};
    return landing;
}

// Exact at both ends, so that identical frames show no motion at all.
PORTABLE float blend(float a, float b, float share) {
    return mul_add(share, b, (1 - share) * a);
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

enum { G_XX, G_XY, G_YY, H_X, H_Y };

// Fits near an edge rest on repeated pixels, so their weight ramps up over the first few.
PORTABLE float axis_trust(int index, int count) {
    enum { RAMP_PIXELS = 8 };
    return (float)(min_int(index + 1, RAMP_PIXELS) * min_int(count - index, RAMP_PIXELS)) *
           (1.0f / (RAMP_PIXELS * RAMP_PIXELS));
}

PORTABLE float classic_trust(int x, int y, int width, int height) {
    return axis_trust(x, width) * axis_trust(y, height);
}

// Where pixels that leave are skipped, both ends of a vector count, and the ramp is short enough
// to leave a tiny level some weight. It reaches 0 one pixel outside.
PORTABLE float vector_trust(Place start, Place end, Place last) {
    enum { RAMP_PIXELS = 4 };
    const float distance = lesser(distance_to_edge(start, last), distance_to_edge(end, last));
    return clamp_float(distance + 1, 0, RAMP_PIXELS) * (1.0f / RAMP_PIXELS);
}

// What stands in for the second frame's fit outside it, unless such pixels are skipped.
PORTABLE Fit without_slope(Fit fit) {
    fit.axes.x = fit.axes.y = 0;
    return fit;
}

// All that the equations need of two fits: the difference in b and the sum of A.
PORTABLE Fit pair_fits(Fit from, Fit to) {
    const Fit pair = {{from.axes.x - to.axes.x, from.axes.y - to.axes.y, from.axes.xx + to.axes.xx,
                       from.axes.yy + to.axes.yy},
                      from.xy + to.xy};
    return pair;
}

// `pair` has the second frame's fit where `flow` leads. `inertia` weighs the equation d = flow.
PORTABLE Terms make_equations(Fit pair, FlowVector flow, float trust, float inertia) {
    const float half = 0.5f * trust;
    const float xx = half * pair.axes.xx, yy = half * pair.axes.yy, xy = 0.5f * half * pair.xy;
    const float bx = mul_add(xx, flow.u, mul_add(xy, flow.v, half * pair.axes.x));
    const float by = mul_add(xy, flow.u, mul_add(yy, flow.v, half * pair.axes.y));
    const float diagonal = mul_add(xy, xy, inertia);
    const Terms equations = {{mul_add(xx, xx, diagonal), (xx + yy) * xy, mul_add(yy, yy, diagonal),
                              mul_add(xx, bx, mul_add(xy, by, inertia * flow.u)),
                              mul_add(xy, bx, mul_add(yy, by, inertia * flow.v))}};
    return equations;
}

// What cannot be a real motion, NaN included, becomes none.
PORTABLE float limit_motion(float motion) {
    const float most = 65536;
    return fabsf(motion) <= most ? motion : 0;
}

PORTABLE FlowVector solve_equations(Terms sum, float damping) {
    const float *t = sum.values;
    // Along a straight edge the determinant is all rounding error, and may even be negative.
    const float diagonal = t[G_XX] * t[G_YY], noise = 4e-6f * diagonal;
    const float determinant = mul_add(-t[G_XY], t[G_XY], diagonal);
    const float inverse = 1 / (greater(determinant, noise) + damping);
    const FlowVector flow = {limit_motion(mul_add(t[G_YY], t[H_X], -t[G_XY] * t[H_Y]) * inverse),
                             limit_motion(mul_add(t[G_XX], t[H_Y], -t[G_XY] * t[H_X]) * inverse)};
    return flow;
}
