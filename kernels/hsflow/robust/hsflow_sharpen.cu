// One launch for all levels. A thread walks down ROWS pixels of one column.
#include "kernels/device/launch.cuh"
#include "kernels/hsflow/robust/robust_stages.h"
#include "kernels/hsflow/robust/spline_math.h"
#include "kernels/shared/pyramid_tiles.h"

namespace {

constexpr int THREADS = 128, ROWS = 8;

__global__ void __launch_bounds__(THREADS) sharpen(const __grid_constant__ SharpenJob job) {
    const PyramidTile tile = pyramid_find_tile(&job.source, THREADS, ROWS, blockIdx.x);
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
    launch_early(device, sharpen,
                 {dim3(pyramid_count_tiles(&job->source, THREADS, ROWS)), dim3(THREADS)}, *job);
}
