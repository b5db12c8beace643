// One launch serves all levels, with eight threads to a cell. A block collects its survivors and
// appends them to the level's list at once.
#include "kernels/device/launch.cuh"
#include "kernels/features/suppress_math.h"
#include "kernels/shared/level_tiles.h"

namespace {

constexpr int THREADS = 128, THREADS_PER_CELL = 8, CELLS_PER_BLOCK = THREADS / THREADS_PER_CELL;

// The cells as one column, in reading order.
TILING_FUNCTION tiling_of(const void *job, int level) {
    const CornerGrid &grid = static_cast<const FeaturesJob *>(job)->grids[level];
    return {1, grid.columns * grid.rows, 1, CELLS_PER_BLOCK};
}

__global__ void __launch_bounds__(THREADS) suppress(const __grid_constant__ FeaturesJob job) {
    __shared__ CornerKey survivors[CELLS_PER_BLOCK * CELL_CAPACITY];
    __shared__ uint32_t survivor_count, first_place;
    const LevelTile tile = level_tiles_find(&job, tiling_of, blockIdx.x);
    const int level = tile.level;
    const CornerGrid grid = job.grids[level];
    const int cell = tile.top + threadIdx.x / THREADS_PER_CELL;
    const int count = cell < grid.columns * grid.rows ? grid.counts[cell] : 0;

    if (threadIdx.x == 0)
        survivor_count = 0;
    __syncthreads();
    for (int i = threadIdx.x % THREADS_PER_CELL; i < count; i += THREADS_PER_CELL) {
        const CornerKey key = grid.keys[pixel_index(i, cell, CELL_CAPACITY)];
        if (corner_survives(&grid, key, job.params.radius))
            survivors[atomicAdd(&survivor_count, 1)] = key;
    }
    __syncthreads();
    if (threadIdx.x == 0)
        first_place = atomicAdd(&job.list_lengths[level], survivor_count);
    __syncthreads();
    for (uint32_t i = threadIdx.x; i < survivor_count; i += THREADS)
        job.lists[level].keys[first_place + i] = survivors[i];
}

} // namespace

void features_suppress_cuda(Device *device, const FeaturesJob *job) {
    const int levels = job->features.pyramid.count;
    const int blocks = level_tiles_count(job, tiling_of, levels);
    device_fill(device, job->list_lengths, 0, levels * sizeof *job->list_lengths);
    launch(device, suppress, {dim3(blocks), dim3(THREADS)}, *job);
}
