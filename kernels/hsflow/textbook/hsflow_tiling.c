// A pass costs a launch and, for each tile that a multiprocessor takes in turn, the tile's trip
// through memory and its iterations. Times are nanoseconds, measured on an H100; only their ratios
// matter.
#include "kernels/hsflow/textbook/hsflow_tiling.h"

enum {
    LONGEST_HALO = 32,
    LAUNCH_TIME = 1400,
    CACHED_PIXELS = 1000000, // a larger level falls out of the L2 cache between passes
};

static const double CACHED_PIXEL_TIME = 0.33, UNCACHED_PIXEL_TIME = 0.65;

typedef struct {
    int lanes, lines, patch_rows;
    int iteration_time;
} Block;

static const Block BLOCKS[] = {
    {8, 16, 2, 131}, {16, 8, 4, 182}, {16, 8, 7, 240}, {16, 16, 7, 430}, {32, 8, 7, 430},
};

static bool keeps_pixels(HsflowAxis axis) {
    return axis.size <= axis.tile_size || 2 * axis.halo < axis.tile_size;
}

// Infinite where the halos would leave nothing of a tile.
static double expected_time(const Block *block, HsflowAxis columns, HsflowAxis rows, int passes,
                            int iterations, int multiprocessors) {
    if (!keeps_pixels(columns) || !keeps_pixels(rows))
        return INFINITY;
    const double tiles = (double)hsflow_tile_count(columns) * hsflow_tile_count(rows);
    const bool cached = pixel_index(0, rows.size, columns.size) <= CACHED_PIXELS;
    // Over many turns the multiprocessors drift apart, and the last turn is no longer lost.
    const double turns = cached ? ceil(tiles / multiprocessors) : tiles / multiprocessors;
    // While one of two blocks waits for memory, the other iterates.
    const double pixel_time =
        cached ? CACHED_PIXEL_TIME
               : UNCACHED_PIXEL_TIME / hsflow_resident_blocks(block->lanes, block->lines);
    const double trip = columns.tile_size * rows.tile_size * pixel_time;
    return passes * (LAUNCH_TIME + turns * trip) + turns * iterations * block->iteration_time;
}

HsflowTiling hsflow_choose_tiling(int width, int height, int iterations, int multiprocessors) {
    HsflowTiling best = {0};
    double best_time = INFINITY;
    for (const Block *block = BLOCKS; block < BLOCKS + COUNT_OF(BLOCKS); block++) {
        // The last candidate is a single pass, for a level that one tile holds.
        for (int halo = 1; halo <= LONGEST_HALO + 1; halo++) {
            const HsflowTiling tiling = {block->lanes, block->lines, block->patch_rows,
                                         halo > LONGEST_HALO ? iterations : halo};
            const double time = expected_time(
                block, hsflow_tiling_columns(tiling, width), hsflow_tiling_rows(tiling, height),
                divide_up(iterations, tiling.pass_iterations), iterations, multiprocessors);
            if (time < best_time) {
                best = tiling;
                best_time = time;
            }
        }
    }
    return best;
}
