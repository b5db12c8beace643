// The Jacobi iterations of a warp, in passes whose halo is a pixel for each iteration.
#pragma once

#include "kernels/hsflow/hsflow_halos.h"
#include "kernels/hsflow/textbook/textbook_stages.h"

typedef struct {
    HsflowAxis columns, rows;
    int iterations;
    HsflowConstraints constraints;
    HsflowIncrement source; // NULL planes in the first pass, which starts at zero
    HsflowIncrement target;
    FlowVector *flow; // in the last pass alone, which adds to it and leaves `target` alone
} HsflowPass;

// Pass `index` of `count`, which share the job's iterations evenly.
static inline HsflowPass hsflow_pass(const HsflowSolveJob *job, HsflowAxis columns, HsflowAxis rows,
                                     int index, int count) {
    const HsflowIncrement none = {NULL, NULL};
    const HsflowPass pass = {columns,
                             rows,
                             job->iterations / count + (index < job->iterations % count),
                             job->constraints,
                             index == 0 ? none : job->increments[(index + 1) % 2],
                             job->increments[index % 2],
                             index == count - 1 ? job->flow : NULL};
    return pass;
}
