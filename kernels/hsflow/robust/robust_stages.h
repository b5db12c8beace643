// The stages of the robust scheme. All arrays are packed, and all edges repeat.
#pragma once

#include "kernels/hsflow/hsflow_math.h"
#include "kernels/shared/flow_median.h"
#include "kernels/shared/pyramid.h"

// Turns the samples of all levels into the coefficients of a cubic B-spline that nearly passes
// through them.
typedef struct {
    Pyramid source, target;
} SharpenJob;

DECLARE_STAGE(hsflow_sharpen, SharpenJob)

// Those coefficients, for one level of both frames.
typedef struct {
    const float *earlier, *later;
    int width, height;
} SplinePair;

// Gives each pixel the candidate under which its 5x5 window matches best. The candidates are its
// vector changed by up to `radius` whole pixels or, where that is 0, its own and those of the four
// pixels `distance` away. A window moves by the whole field so changed or shifted, which lets all
// windows share their pixels' costs.
typedef struct {
    SplinePair splines;
    const FlowVector *source;
    FlowVector *target;
    int radius, distance;
} ChooseJob;

DECLARE_STAGE(hsflow_choose, ChooseJob)

// The energy of a warp: the squared constraints on the whole flow, and the squared differences of
// neighbours' vectors times their link. Links that would leave the level are zero.
typedef struct {
    HsflowConstraints constraints;
    float *right_links, *down_links;
} RobustSystem;

// Each `per_` is the inverse of a scale, or 0 for a plain quadratic.
typedef struct {
    float link; // between like pixels
    float per_residual, per_flow_step, per_grey_step;
} Penalties;

// Linearises brightness constancy at the flow, and weighs each term as the penalties ask there.
typedef struct {
    SplinePair splines;
    const float *grey; // the earlier frame
    const FlowVector *flow;
    Penalties penalties;
    RobustSystem system;
} WeighJob;

DECLARE_STAGE(hsflow_weigh, WeighJob)

// Successive over-relaxation. A sweep updates the pixels with x + y even, and then the others.
typedef struct {
    RobustSystem system;
    int width, height;
    int sweeps; // at least 1
    const FlowVector *source;
    FlowVector *target, *spare;
    float *scratch; // RELAX_SCRATCH floats per CPU worker
} RelaxJob;

enum { RELAX_SCRATCH = 1 << 16 };

DECLARE_STAGE(hsflow_relax, RelaxJob)

// A median in which a vector counts for more the more its pixel looks like the centre, and for
// less where the flow converges, since that is where pixels get hidden.
typedef struct {
    FlowMedianJob fields;
    const float *grey;
} EdgeMedianJob;

DECLARE_STAGE(hsflow_edge_median, EdgeMedianJob)
