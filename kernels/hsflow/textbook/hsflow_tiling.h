// How a GPU cuts up a level for the solver. Long passes save launches and trips through memory but
// waste work on halos; small tiles iterate sooner but waste more. The result never depends on it.
#pragma once

#include "kernels/hsflow/textbook/hsflow_passes.h"

BEGIN_C_API

enum { HSFLOW_PATCH_WIDTH = HSFLOW_ROW_ALIGNMENT, HSFLOW_MAX_THREADS = 256 };

// A block of `lanes` x `lines` threads, each with a patch of HSFLOW_PATCH_WIDTH x `patch_rows`.
typedef struct {
    int lanes;      // 8, 16 or 32
    int lines;      // making whole warps, up to HSFLOW_MAX_THREADS
    int patch_rows; // 2, 4 or 7, the most that a thread's 255 registers hold
    int pass_iterations;
} HsflowTiling;

// The registers of a multiprocessor hold at least so many blocks.
static inline int hsflow_resident_blocks(int lanes, int lines) {
    return HSFLOW_MAX_THREADS / (lanes * lines);
}

// Tiles start on whole patches.
static inline HsflowAxis hsflow_tiling_columns(HsflowTiling tiling, int width) {
    const HsflowAxis axis = {width, tiling.lanes * HSFLOW_PATCH_WIDTH,
                             round_up(tiling.pass_iterations, HSFLOW_PATCH_WIDTH)};
    return axis;
}

static inline HsflowAxis hsflow_tiling_rows(HsflowTiling tiling, int height) {
    const HsflowAxis axis = {height, tiling.lines * tiling.patch_rows, tiling.pass_iterations};
    return axis;
}

// The tiling that a model of the GPU expects to be fastest.
HsflowTiling hsflow_choose_tiling(int width, int height, int iterations, int multiprocessors);

// The body of hsflow_solve on a GPU.
void hsflow_solve_tiled(Device *device, const HsflowSolveJob *job, HsflowTiling tiling);

END_C_API
