#include "kernels/hsflow/hsflow_tiling.h"

enum { LONGEST_HALO = 40 };

static const HsflowTiling BLOCKS[] = {
    {8, 16, 2, 0}, {16, 8, 4, 0}, {16, 8, 6, 0}, {16, 16, 4, 0}, {16, 16, 6, 0}, {32, 8, 6, 0},
};

static bool keeps_pixels(HsflowAxis axis) {
    return axis.size <= axis.tile_size || 2 * axis.halo < axis.tile_size;
}

static double expected_time(HsflowTiling tiling, int width, int height, int iterations,
                            int multiprocessors) {
    const HsflowAxis columns = hsflow_tiling_columns(tiling, width);
    const HsflowAxis rows = hsflow_tiling_rows(tiling, height);
    if (!keeps_pixels(columns) || !keeps_pixels(rows))
        return INFINITY;
    const double tiles = (double)hsflow_tile_count(columns) * hsflow_tile_count(rows);
    const double waves = ceil(tiles / multiprocessors);
    const double pixels = columns.tile_size * rows.tile_size;
    const int passes = divide_up(iterations, tiling.pass_iterations);
    return passes * (1500 + waves * (500 + 0.4 * pixels)) +
           iterations * waves * (60 + 0.048 * pixels);
}

HsflowTiling hsflow_choose_tiling(int width, int height, int iterations, int multiprocessors) {
    HsflowTiling best = {0};
    double best_time = INFINITY;
    for (size_t block = 0; block < COUNT_OF(BLOCKS); block++) {
        HsflowTiling tiling = BLOCKS[block];
        // The last candidate is a single pass, for a level that one tile holds.
        for (int halo = 1; halo <= LONGEST_HALO + 1; halo++) {
            tiling.pass_iterations = halo > LONGEST_HALO ? iterations : halo;
            const double time = expected_time(tiling, width, height, iterations, multiprocessors);
            if (time < best_time) {
                best = tiling;
                best_time = time;
            }
        }
    }
    return best;
}
