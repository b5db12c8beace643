// Dense optical flow after Horn and Schunck, "Determining Optical Flow" (1981), from coarse to
// fine. On each pyramid level the later frame is warped by the flow so far, and Jacobi iterations
// find the increment (du, dv) that minimises the sum over all pixels of
//
//   (Ix du + Iy dv + It)^2 + alpha / 4 * (|grad du|^2 + |grad dv|^2)
//
// with brightness in 0..1. The back ends differ by rounding alone.
#pragma once

#include "kernels/shared/flow_method.h"

BEGIN_C_API

typedef struct {
    float alpha;    // larger gives smoother flow that resists noise but blurs motion boundaries
    int levels;     // each doubles the motion that can be found
    int min_side;   // of any level but the first; too small a level has no detail left to match
    int warps;      // per level; each recovers about one more pixel of that level
    int iterations; // per warp; n of them carry flow about sqrt(n) pixels into blank regions
} HsflowParams;

extern const HsflowParams HSFLOW_CLASSIC;

#define HSFLOW_LEAST_ALPHA 1e-6
#define HSFLOW_MOST_ALPHA 1e6

enum {
    HSFLOW_LEAST_MIN_SIDE = 2,
    HSFLOW_MOST_ITERATIONS = 100000,
};

extern const FlowMethod HSFLOW_METHOD; // takes HsflowParams

END_C_API
