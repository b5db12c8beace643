// How the solvers are blocked in time. A pass runs several steps on each tile by itself. Every step
// spoils one more pixel along the tile's cut edges, so tiles overlap by a halo as wide as the pass
// is long, and only what lies inside the halo is kept.
#pragma once

#include "kernels/shared/portable.h"

// One side of a level, cut into tiles. The level's own edges need no halo.
typedef struct {
    int size, tile_size;
    int halo; // under half a tile, unless one tile covers the side
} HsflowAxis;

// Where a tile starts, and the part [keep_begin, keep_end) of the side that it delivers.
typedef struct {
    int origin, keep_begin, keep_end;
} HsflowSpan;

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
