// Dense optical flow after Horn and Schunck, "Determining Optical Flow" (1981), from coarse to
// fine. On each pyramid level the later frame is warped by the flow so far, and a solver minimises
// the sum over all pixels of
//
//   (Ix du + Iy dv + It)^2 + alpha / 4 * (|grad u|^2 + |grad v|^2).
//
// textbook/textbook.h and robust/robust.h say how each scheme goes about it.
#pragma once

#include "kernels/shared/flow_method.h"

BEGIN_C_API

typedef enum { HSFLOW_TEXTBOOK, HSFLOW_ROBUST } HsflowScheme;

typedef struct {
    HsflowScheme scheme;
    float alpha;    // larger gives smoother flow that resists noise but blurs motion boundaries
    int levels;     // each doubles the motion that can be found
    int min_side;   // of any level but the first; too small a level has no detail left to match
    int warps;      // per level; each recovers about one more pixel of that level
    int fine_warps; // on the frame's own level, doubling per level up to `warps`; 0 for `warps`
    int iterations; // per warp; more carry flow further into blank regions

    // The rest is the robust scheme's.
    float noise;       // grey levels of detail that are not worth normalising
    int search;        // radius on the coarse levels; finds objects that outrun their surroundings
    int propagations;  // rounds of trying neighbours' vectors; they sharpen motion boundaries
    int robust_levels; // the finest so many let the flow break; on coarse ones it would lose its
                       // way
    bool edge_median;  // on those levels the median follows the picture's edges
} HsflowParams;

extern const HsflowParams HSFLOW_DEFAULT, HSFLOW_ACCURATE, HSFLOW_CLASSIC;

#define HSFLOW_MIN_ALPHA 1e-6
#define HSFLOW_MAX_ALPHA 1e6
#define HSFLOW_MIN_NOISE 0.01
#define HSFLOW_MAX_NOISE 255

enum {
    HSFLOW_MIN_LEVEL_SIDE = 2,
    HSFLOW_MAX_LEVELS = 100,
    HSFLOW_MAX_WARPS = 100,
    HSFLOW_MAX_ITERATIONS = 100000,
    HSFLOW_MAX_SEARCH = 8,
    HSFLOW_MAX_PROPAGATIONS = 8,
};

// Whether HsflowParams are in range.
bool hsflow_check_params(const void *params, Error *error) MUST_CHECK;

extern const FlowMethod HSFLOW_METHOD; // takes HsflowParams

END_C_API
