// What both back ends compute for one pixel in the textbook scheme.
#pragma once

#include "kernels/hsflow/hsflow_math.h"

enum { HSFLOW_DERIVATIVE_RADIUS = 2 };

// One Jacobi step as an affine map of the sums of du and dv over the pixel's four neighbours.
typedef struct {
    float uu, uv, vv; // a symmetric matrix
    float u, v;       // the constant terms
} HsflowStep;

// Bilinear, with the edges repeated.
PORTABLE float hsflow_warp(const float *image, int width, int height, int x, int y,
                           FlowVector flow) {
    const float at_x = clamp_float((float)x + flow.u, 0, (float)(width - 1));
    const float at_y = clamp_float((float)y + flow.v, 0, (float)(height - 1));
    const int left = (int)at_x, right = min_int(left + 1, width - 1);
    const int top = (int)at_y, bottom = min_int(top + 1, height - 1);
    const float across = at_x - (float)left, down = at_y - (float)top;
    // An int holds any pixel's index, and lets the CPU gather a whole vector of them.
    const float top_left = image[top * width + left], top_right = image[top * width + right];
    const float low_left = image[bottom * width + left], low_right = image[bottom * width + right];
    const float upper = mul_add(across, top_right - top_left, top_left);
    const float lower = mul_add(across, low_right - low_left, low_left);
    return mul_add(down, lower - upper, upper);
}

PORTABLE float hsflow_derivative(float far_before, float before, float after, float far_after) {
    return mul_add(8, after - before, far_before - far_after) * (1.0f / 12);
}

// For an increment, from derivatives of brightness in 0..255. Dividing the terms by
// sqrt(alpha + Ix^2 + Iy^2) spares the solver a division.
PORTABLE HsflowConstraint hsflow_constraint(float ix, float iy, float it, float visibility,
                                            float alpha) {
    const float gain = visibility * (1.0f / 255);
    const float x = gain * ix, y = gain * iy, t = gain * it;
    const float scale = 1 / sqrtf(mul_add(x, x, mul_add(y, y, alpha)));
    const HsflowConstraint constraint = {scale * x, scale * y, scale * t};
    return constraint;
}

// How many neighbours a pixel has along one axis.
PORTABLE int hsflow_neighbours(int position, int size) {
    return (position > 0) + (position < size - 1);
}

// What turns a sum over the neighbours into their mean.
PORTABLE float hsflow_mean_weight(int neighbours) {
    return neighbours == 4 ? 0.25f : neighbours == 3 ? 1.0f / 3 : neighbours == 2 ? 0.5f : 1;
}

// The paper's du = mean_du - x (x mean_du + y mean_dv + t), and the same for dv, multiplied out.
PORTABLE HsflowStep hsflow_step(HsflowConstraint constraint, float mean_weight) {
    const float x = constraint.x, y = constraint.y, t = constraint.t;
    const float weighted_x = mean_weight * x, weighted_y = mean_weight * y;
    const HsflowStep step = {mul_add(-weighted_x, x, mean_weight), -weighted_x * y,
                             mul_add(-weighted_y, y, mean_weight), -x * t, -y * t};
    return step;
}

PORTABLE FlowVector hsflow_apply_step(HsflowStep step, float sum_u, float sum_v) {
    const FlowVector next = {mul_add(step.uu, sum_u, mul_add(step.uv, sum_v, step.u)),
                             mul_add(step.vv, sum_v, mul_add(step.uv, sum_u, step.v))};
    return next;
}
