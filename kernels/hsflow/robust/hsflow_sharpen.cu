// One launch for all levels. A thread walks down ROWS pixels of one column.
#include "kernels/device/launch.cuh"
#include "kernels/hsflow/robust/robust_stages.h"
#include "kernels/hsflow/robust/spline_math.h"
#include "kernels/shared/level_tiles.h"

namespace {

constexpr int THREADS = 128, ROWS = 8;

TILING_FUNCTION tiling_of(const void *job, int level) {
    const PyramidLevel &source = static_cast<const SharpenJob *>(job)->source.levels[level];
    return {source.width, source.height, THREADS, ROWS};
}

__global__ void __launch_bounds__(THREADS) sharpen(const __grid_constant__ SharpenJob job) {
    const LevelTile tile = level_tiles_find(&job, tiling_of, blockIdx.x);
    const PyramidLevel level = job.source.levels[tile.level];
    const int x = tile.left + threadIdx.x;
    await_earlier_kernels();
    if (x >= level.width)
        return;
    float samples[ROWS + 2][3];
#pragma unroll
    for (int j = 0; j < ROWS + 2; j++)
        for (int i = 0; i < 3; i++)
            samples[j][i] =
                level.samples[clamp_int(tile.top + j - 1, 0, level.height - 1) * level.width +
                              clamp_int(x + i - 1, 0, level.width - 1)];
#pragma unroll
    for (int j = 0; j < ROWS; j++) {
        float columns[3];
        for (int i = 0; i < 3; i++)
            columns[i] = spline_sharpen(samples[j][i], samples[j + 1][i], samples[j + 2][i]);
        if (tile.top + j < level.height)
            job.target.levels[tile.level].samples[(tile.top + j) * level.width + x] =
                spline_sharpen(columns[0], columns[1], columns[2]);
    }
}

} // namespace

void hsflow_sharpen_cuda(Device *device, const SharpenJob *job) {
    const dim3 grid(level_tiles_count(job, tiling_of, job->source.level_count));
    launch_early(device, sharpen, {grid, dim3(THREADS)}, *job);
}
