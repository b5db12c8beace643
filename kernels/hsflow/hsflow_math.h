// What both schemes say about one pixel.
#pragma once

#include "kernels/shared/flow_vector.h"

// Brightness constancy, linearised: x u + y v + t = 0. All zero means no constraint.
typedef struct {
    float x, y, t;
} HsflowConstraint;

// A plane per term.
typedef struct {
    float *x, *y, *t;
} HsflowConstraints;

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
    const float upper = top_left + across * (top_right - top_left);
    const float lower = low_left + across * (low_right - low_left);
    return upper + down * (lower - upper);
}

// 1 where the flow stays within the image, fading to 0 one pixel beyond it. With a hard edge, a
// difference in rounding could switch a constraint on or off.
PORTABLE float hsflow_visibility(int width, int height, int x, int y, FlowVector flow) {
    const float at_x = (float)x + flow.u, at_y = (float)y + flow.v;
    return clamp_float(at_x + 1, 0, 1) * clamp_float((float)width - at_x, 0, 1) *
           clamp_float(at_y + 1, 0, 1) * clamp_float((float)height - at_y, 0, 1);
}
