// What both back ends compute for one pixel.
#pragma once

#include "kernels/shared/flow_resize_math.h"

enum { HSFLOW_DERIVATIVE_RADIUS = 2 };

// Brightness constancy for an increment: x du + y dv + t = 0. The terms are Ix, Iy and It divided
// by sqrt(alpha + Ix^2 + Iy^2), which spares the solver a division. All zero means no constraint.
typedef struct {
    float x, y, t;
} HsflowConstraint;

// One Jacobi step as an affine map of the sums of du and dv over the pixel's four neighbours.
typedef struct {
    float uu, uv, vv; // a symmetric matrix
    float u, v;       // the constant terms
} HsflowStep;

PORTABLE float hsflow_clamp(float value, float least, float most) {
    const float raised = value > least ? value : least;
    return raised < most ? raised : most;
}

// Bilinear, with the edges repeated.
PORTABLE float hsflow_warp(const float *image, int width, int height, int x, int y,
                           FlowVector flow) {
    const float at_x = hsflow_clamp((float)x + flow.u, 0, (float)(width - 1));
    const float at_y = hsflow_clamp((float)y + flow.v, 0, (float)(height - 1));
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

// 1 where the flow stays within the image, fading to 0 one pixel beyond it. With a hard edge, a
// difference in rounding could switch a constraint on or off.
PORTABLE float hsflow_visibility(int width, int height, int x, int y, FlowVector flow) {
    const float at_x = (float)x + flow.u, at_y = (float)y + flow.v;
    return hsflow_clamp(at_x + 1, 0, 1) * hsflow_clamp((float)width - at_x, 0, 1) *
           hsflow_clamp(at_y + 1, 0, 1) * hsflow_clamp((float)height - at_y, 0, 1);
}

PORTABLE float hsflow_derivative(float far_before, float before, float after, float far_after) {
    return mul_add(8, after - before, far_before - far_after) * (1.0f / 12);
}

// From derivatives of brightness in 0..255.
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
