// What both back ends compute for one pixel in the textbook scheme.
#pragma once

#include "kernels/hsflow/hsflow_math.h"

enum { HSFLOW_DERIVATIVE_RADIUS = 2 };

// One Jacobi step as an affine map of the sums of du and dv over the pixel's four neighbours.
typedef struct {
    float uu, uv, vv; // a symmetric matrix
    float u, v;       // the constant terms
} HsflowStep;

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
