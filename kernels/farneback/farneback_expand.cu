// One launch for all levels. A block fits the columns of its tile and of a margin into shared
// memory, then fits across them. A thread does PER_THREAD rows, which share each weight.
#include "kernels/device/launch.cuh"
#include "kernels/farneback/farneback_stages.h"
#include "kernels/shared/level_tiles.h"

namespace {

constexpr int BLOCK_COLUMNS = 128, BLOCK_ROWS = 2, PER_THREAD = 4;
constexpr int TILE_COLUMNS = 96, TILE_ROWS = BLOCK_ROWS * PER_THREAD;
static_assert(TILE_COLUMNS + 2 * FARNEBACK_MAX_POLY_N <= BLOCK_COLUMNS);

using ColumnRow = ColumnFit[BLOCK_COLUMNS];

__device__ __forceinline__ void fit_columns(ColumnRow *rows, const FitFilters &filters,
                                            const ExpandLevel &level, int x, int top) {
    const float *column = level.image + clamp_int(x, 0, level.width - 1);
    const auto sample = [&](int y) {
        return column[pixel_index(0, clamp_int(y, 0, level.height - 1), level.width)];
    };
    float centre[PER_THREAD], above[PER_THREAD], below[PER_THREAD];
    ColumnFit fits[PER_THREAD];
#pragma unroll
    for (int i = 0; i < PER_THREAD; i++) {
        above[i] = below[i] = centre[i] = sample(top + i);
        fits[i] = column_fit_start(&filters, centre[i]);
    }
    for (int distance = 1; distance <= filters.radius; distance++) {
        // Each row takes over its neighbours' samples, so only two are new.
#pragma unroll
        for (int i = 1; i < PER_THREAD; i++) {
            above[PER_THREAD - i] = above[PER_THREAD - i - 1];
            below[i - 1] = below[i];
        }
        above[0] = sample(top - distance);
        below[PER_THREAD - 1] = sample(top + PER_THREAD - 1 + distance);
#pragma unroll
        for (int i = 0; i < PER_THREAD; i++)
            fits[i] = column_fit_add(fits[i], &filters, distance, above[i], centre[i], below[i]);
    }
#pragma unroll
    for (int i = 0; i < PER_THREAD; i++)
        rows[i][threadIdx.x] = fits[i];
}

__device__ __forceinline__ void fit_across(const ColumnRow *rows, const FitFilters &filters,
                                           const ExpandLevel &level, int x, int top) {
    const int centre = threadIdx.x + filters.radius;
    Fit fits[PER_THREAD];
#pragma unroll
    for (int i = 0; i < PER_THREAD; i++)
        fits[i] = fit_start(&filters, rows[i][centre]);
    for (int distance = 1; distance <= filters.radius; distance++) {
#pragma unroll
        for (int i = 0; i < PER_THREAD; i++)
            fits[i] = fit_add(fits[i], &filters, distance, rows[i][centre - distance],
                              rows[i][centre].mean, rows[i][centre + distance]);
    }
#pragma unroll
    for (int i = 0; i < PER_THREAD; i++) {
        if (top + i < level.height) {
            const size_t index = pixel_index(x, top + i, level.width);
            level.expansion.axes[index] = fits[i].axes;
            level.expansion.xy[index] = fits[i].xy;
        }
    }
}

TILING_FUNCTION tiling_of(const void *job, int level) {
    const ExpandLevel &fitted = static_cast<const ExpandJob *>(job)->levels[level];
    return {fitted.width, fitted.height, TILE_COLUMNS, TILE_ROWS};
}

__global__ void expand(const __grid_constant__ ExpandJob job) {
    __shared__ ColumnRow columns[TILE_ROWS];
    const LevelTile tile = level_tiles_find(&job, tiling_of, block_from_end());
    await_earlier_kernels();
    const ExpandLevel &level = job.levels[tile.level];
    const int column = threadIdx.x, row = threadIdx.y * PER_THREAD, radius = job.filters.radius;
    if (column < TILE_COLUMNS + 2 * radius)
        fit_columns(columns + row, job.filters, level, tile.left + column - radius, tile.top + row);
    __syncthreads();
    if (column < TILE_COLUMNS && tile.left + column < level.width)
        fit_across(columns + row, job.filters, level, tile.left + column, tile.top + row);
}

} // namespace

void farneback_expand_cuda(Device *device, const ExpandJob *job) {
    const dim3 grid(level_tiles_count(job, tiling_of, job->level_count));
    launch_early(device, expand, {grid, dim3(BLOCK_COLUMNS, BLOCK_ROWS)}, *job);
}
