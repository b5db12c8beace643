// One launch for all levels. A block holds a tile and a margin of two radii in shared memory, and
// blurs across and down, twice. Each thread makes RUN neighbouring sums from samples in registers.
#include "kernels/device/launch.cuh"
#include "kernels/shared/contrast.h"
#include "kernels/shared/level_tiles.h"

namespace {

constexpr int TILE_COLUMNS = 64, TILE_ROWS = 32, THREADS = 256, RUN = 4;

template <int RADIUS>
struct Region {
    static constexpr int COLUMNS = TILE_COLUMNS + 4 * RADIUS, ROWS = TILE_ROWS + 4 * RADIUS;
    static constexpr int STRIDE = COLUMNS + 1; // odd: a warp can work on 32 rows at once
    float samples[ROWS * STRIDE];              // later the detail
    float blurred[ROWS * STRIDE];              // across
};

// Blurs all but `MARGIN` pixels of the region along its rows or its columns, calling
// `use(column, row, sum)`. A pass along the rows also covers the RADIUS rows that the next needs.
template <int RADIUS, int MARGIN, bool ACROSS, bool SQUARED, typename Use>
__device__ __forceinline__ void blur(const float *plane, const ContrastFilter &filter, Use use) {
    using R = Region<RADIUS>;
    constexpr int TOP = ACROSS ? MARGIN - RADIUS : MARGIN;
    constexpr int COLUMNS = R::COLUMNS - 2 * MARGIN, ROWS = R::ROWS - 2 * TOP;
    constexpr int LINES = ACROSS ? ROWS : COLUMNS, STEP = ACROSS ? 1 : R::STRIDE;
    for (unsigned task = threadIdx.x; task < COLUMNS * ROWS / RUN; task += THREADS) {
        const int line = task % LINES, first = task / LINES * RUN;
        const int column = MARGIN + (ACROSS ? first : line), row = TOP + (ACROSS ? line : first);
        float samples[RUN + 2 * RADIUS];
#pragma unroll
        for (int i = 0; i < RUN + 2 * RADIUS; i++) {
            const float sample = plane[row * R::STRIDE + column + (i - RADIUS) * STEP];
            samples[i] = SQUARED ? sample * sample : sample;
        }
#pragma unroll
        for (int i = 0; i < RUN; i++)
            use(ACROSS ? column + i : column, ACROSS ? row : row + i,
                contrast_blur(filter.weights, RADIUS, samples + RADIUS + i, 1));
    }
}

TILING_FUNCTION tiling_of(const void *job, int level) {
    const PyramidLevel &source = static_cast<const ContrastJob *>(job)->source.levels[level];
    return {source.width, source.height, TILE_COLUMNS, TILE_ROWS};
}

template <int RADIUS>
__global__ void __launch_bounds__(THREADS) normalise(const __grid_constant__ ContrastJob job) {
    using R = Region<RADIUS>;
    R &region = *dynamic_shared<R>();
    const LevelTile tile = level_tiles_find(&job, tiling_of, blockIdx.x);
    const PyramidLevel source = job.source.levels[tile.level];
    float *target = job.target.levels[tile.level].samples;
    const int left = tile.left - 2 * RADIUS, top = tile.top - 2 * RADIUS;
    await_earlier_kernels();
#pragma unroll 5
    for (unsigned i = threadIdx.x; i < R::COLUMNS * R::ROWS; i += THREADS) {
        const int column = i % R::COLUMNS, row = i / R::COLUMNS;
        region.samples[row * R::STRIDE + column] =
            source.samples[clamp_int(top + row, 0, source.height - 1) * source.width +
                           clamp_int(left + column, 0, source.width - 1)];
    }

    const auto keep = [&](int column, int row, float sum) {
        region.blurred[row * R::STRIDE + column] = sum;
    };
    const auto subtract = [&](int column, int row, float mean) {
        region.samples[row * R::STRIDE + column] -= mean;
    };
    const auto divide = [&](int column, int row, float variance) {
        if (left + column < source.width && top + row < source.height)
            target[(top + row) * source.width + left + column] =
                region.samples[row * R::STRIDE + column] /
                sqrtf(variance + job.filter.noise_variance);
    };
    __syncthreads();
    blur<RADIUS, RADIUS, true, false>(region.samples, job.filter, keep);
    __syncthreads();
    blur<RADIUS, RADIUS, false, false>(region.blurred, job.filter, subtract);
    __syncthreads();
    blur<RADIUS, 2 * RADIUS, true, true>(region.samples, job.filter, keep);
    __syncthreads();
    blur<RADIUS, 2 * RADIUS, false, false>(region.blurred, job.filter, divide);
}

template <int RADIUS>
void launch_normalise(Device *device, const ContrastJob &job) {
    const dim3 grid(level_tiles_count(&job, tiling_of, job.source.level_count));
    launch_early(device, normalise<RADIUS>, {grid, dim3(THREADS), sizeof(Region<RADIUS>)}, job);
}

} // namespace

void contrast_normalise_cuda(Device *device, const ContrastJob *job) {
    if (job->filter.radius == 4)
        launch_normalise<4>(device, *job);
    else if (job->filter.radius == 6)
        launch_normalise<6>(device, *job);
    else
        launch_normalise<CONTRAST_MAX_RADIUS>(device, *job);
}
