// The two steps of a warp. Images and flow are packed; the planes between the steps have
// hsflow_stride() floats a row, and the constraints' padding is zero.
#pragma once

#include "kernels/device/stage.h"
#include "kernels/hsflow/textbook/textbook_math.h"

enum { HSFLOW_ROW_ALIGNMENT = 4 }; // floats that a GPU thread moves at once

PORTABLE int hsflow_stride(int width) {
    return round_up(width, HSFLOW_ROW_ALIGNMENT);
}

// A plane per component.
typedef struct {
    float *u, *v;
} HsflowIncrement;

// Warps the later image by the flow and linearises brightness constancy there. Ix and Iy are
// five-point derivatives of the mean of both images.
typedef struct {
    const float *earlier, *later;
    const FlowVector *flow;
    int width, height;
    float alpha;
    HsflowConstraints constraints;
    float *scratch; // hsflow_linearise_scratch() floats per CPU worker
} HsflowLineariseJob;

// The CPU keeps the mean image's rows around the current one, and their differences in time.
enum { HSFLOW_RING_ROWS = 2 * HSFLOW_DERIVATIVE_RADIUS + 1 };

static inline size_t hsflow_linearise_scratch(int width) {
    return pixel_index(0, 2 * HSFLOW_RING_ROWS, width + 2 * HSFLOW_DERIVATIVE_RADIUS);
}

DECLARE_STAGE(hsflow_linearise, HsflowLineariseJob)

// Runs Jacobi iterations on an increment that starts at zero, and adds it to the flow.
typedef struct {
    HsflowConstraints constraints;
    int width, height;
    int iterations; // at least 1
    FlowVector *flow;
    HsflowIncrement increments[2]; // working memory
    float *scratch;                // HSFLOW_SOLVE_SCRATCH floats per CPU worker
} HsflowSolveJob;

enum { HSFLOW_SOLVE_SCRATCH = 1 << 17 };

DECLARE_STAGE(hsflow_solve, HsflowSolveJob)
