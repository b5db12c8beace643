// What both schemes say about one pixel.
#pragma once

#include "kernels/shared/flow_resize_math.h"

// Brightness constancy, linearised: x u + y v + t = 0. All zero means no constraint.
typedef struct {
    float x, y, t;
} HsflowConstraint;

// A plane per term.
typedef struct {
    float *x, *y, *t;
} HsflowConstraints;

// 1 where the flow stays within the image, fading to 0 one pixel beyond it. With a hard edge, a
// difference in rounding could switch a constraint on or off.
PORTABLE float hsflow_visibility(int width, int height, int x, int y, FlowVector flow) {
    const float at_x = (float)x + flow.u, at_y = (float)y + flow.v;
    return clamp_float(at_x + 1, 0, 1) * clamp_float((float)width - at_x, 0, 1) *
           clamp_float(at_y + 1, 0, 1) * clamp_float((float)height - at_y, 0, 1);
}
