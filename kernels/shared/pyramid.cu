// A block makes a tile of the halved level. Each thread smooths one source column in registers;
// the rows are then smoothed out of shared memory.
#include "kernels/device/launch.cuh"
#include "kernels/shared/pyramid_stages.h"

namespace {

constexpr int THREADS = 128;
constexpr int TILE_COLUMNS = 60, TILE_ROWS = 8; // in pixels of the halved level
constexpr int SOURCE_ROWS = 2 * (TILE_ROWS - 1) + PYRAMID_TAPS;
static_assert(2 * (TILE_COLUMNS - 1) + PYRAMID_TAPS <= THREADS, "a thread per source column");

template <typename Sample>
__global__ void __launch_bounds__(THREADS) halve_tile(const PyramidJob job) {
    __shared__ float smoothed[TILE_ROWS][THREADS];
    const int width = job.source.width, height = job.source.height;
    const int thread = static_cast<int>(threadIdx.x);
    const int left = static_cast<int>(blockIdx.x) * TILE_COLUMNS;
    const int top = static_cast<int>(blockIdx.y) * TILE_ROWS;
    const int x = 2 * left + thread - PYRAMID_RADIUS;

    const Sample *source = static_cast<const Sample *>(job.source.samples) + mirror_index(x, width);
    await_earlier_kernels();
    float column[SOURCE_ROWS];
#pragma unroll
    for (int i = 0; i < SOURCE_ROWS; i++)
        column[i] =
            source[pixel_index(0, mirror_index(2 * top + i - PYRAMID_RADIUS, height), width)];

    if (job.copy && x >= 2 * left && x < min(2 * (left + TILE_COLUMNS), width)) {
#pragma unroll
        for (int i = 0; i < 2 * TILE_ROWS; i++)
            if (2 * top + i < height)
                job.copy[pixel_index(x, 2 * top + i, width)] = column[i + PYRAMID_RADIUS];
    }
    if (!job.half)
        return;

#pragma unroll
    for (int row = 0; row < TILE_ROWS; row++) {
        const float *taps = column + 2 * row;
        smoothed[row][thread] = pyramid_smooth(taps[0], taps[1], taps[2], taps[3], taps[4]);
    }
    __syncthreads();

    const int half_width = pyramid_half_side(width), half_height = pyramid_half_side(height);
    for (int i = thread; i < TILE_COLUMNS * TILE_ROWS; i += THREADS) {
        const int across = i % TILE_COLUMNS, row = i / TILE_COLUMNS;
        const float *taps = &smoothed[row][2 * across];
        if (left + across < half_width && top + row < half_height)
            job.half[pixel_index(left + across, top + row, half_width)] =
                pyramid_smooth(taps[0], taps[1], taps[2], taps[3], taps[4]);
    }
}

} // namespace

void pyramid_halve_cuda(Device *device, const PyramidJob *job) {
    LaunchShape shape = cover(pyramid_half_side(job->source.width),
                              pyramid_half_side(job->source.height), dim3(TILE_COLUMNS, TILE_ROWS));
    shape.block = dim3(THREADS);
    launch_early(device, job->source.deep ? halve_tile<float> : halve_tile<uint8_t>, shape, *job);
}
