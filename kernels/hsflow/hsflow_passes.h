// How both back ends block the solver in time. A pass runs several iterations on each tile by
// itself. Every iteration spoils one more pixel along the tile's cut edges, so tiles overlap by a
// halo as wide as the pass is long, and only what lies inside the halo is kept.
#pragma once

#include "kernels/hsflow/hsflow_stages.h"

// One side of a level, cut into tiles. The level's own edges need no halo.
typedef struct {
    int size, tile_size;
    int halo; // under half a tile, unless one tile covers the side
} HsflowAxis;

// Where a tile starts, and the part [keep_begin, keep_end) of the side that it delivers.
typedef struct {
    int origin, keep_begin, keep_end;
} HsflowSpan;

typedef struct {
    HsflowAxis columns, rows;
    int iterations;
    HsflowConstraints constraints;
    HsflowIncrement source; // NULL planes in the first pass, which starts at zero
    HsflowIncrement target;
    FlowVector *flow; // in the last pass alone, which adds to it and leaves `target` alone
} HsflowPass;

PORTABLE int hsflow_tile_count(HsflowAxis axis) {
    if (axis.size <= axis.tile_size)
        return 1;
    return divide_up(axis.size - 2 * axis.halo, axis.tile_size - 2 * axis.halo);
}

PORTABLE HsflowSpan hsflow_span(HsflowAxis axis, int tile) {
    const int origin = tile * (axis.tile_size - 2 * axis.halo), end = origin + axis.tile_size;
    const HsflowSpan span = {origin, tile == 0 ? 0 : origin + axis.halo,
                             end >= axis.size ? axis.size : end - axis.halo};
    return span;
}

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
