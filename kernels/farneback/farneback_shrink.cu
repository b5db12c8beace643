// Two launches for all levels: down the frame's columns into `squat`, then along its rows. The
// coarsest level starts first, as it has the longest filter.
#include "kernels/device/launch.cuh"
#include "kernels/farneback/farneback_stages.h"
#include "kernels/shared/level_tiles.h"

namespace {

constexpr int BLOCK_ROWS = 8, DOWN_PER_THREAD = 8, ACROSS_PER_THREAD = 4;

// A thread's pixels lie a warp apart in one row, and share each weight.
TILING_FUNCTION down_tiling(const void *context, int level) {
    const ShrinkJob &job = *static_cast<const ShrinkJob *>(context);
    return {job.frame.width, job.levels[level].height, DOWN_PER_THREAD * WARP_SIZE, BLOCK_ROWS};
}

// Neighbouring lanes split a long filter between them, so that a warp reads neighbouring samples on
// a coarse level too.
PORTABLE int lanes_per_pixel(const ShrinkLevel &level) {
    return level.step_x >= 16 ? 16 : level.step_x >= 4 ? 4 : 1;
}

// A thread's pixels lie below each other.
TILING_FUNCTION across_tiling(const void *job, int level) {
    const ShrinkLevel &shrunk = static_cast<const ShrinkJob *>(job)->levels[level];
    return {shrunk.width * lanes_per_pixel(shrunk), shrunk.height, WARP_SIZE,
            ACROSS_PER_THREAD * BLOCK_ROWS};
}

template <typename Sample>
__global__ void shrink_down(const __grid_constant__ ShrinkJob job) {
    constexpr int PER_THREAD = DOWN_PER_THREAD;
    const LevelTile tile = level_tiles_find(&job, down_tiling, block_from_end());
    await_earlier_kernels();
    const ShrinkLevel &level = job.levels[tile.level];
    const int width = job.frame.width, height = job.frame.height;
    const int x = tile.left + threadIdx.x, y = tile.top + threadIdx.y;
    if (x >= width || y >= level.height)
        return;
    const ResizeTap at = resize_tap((float)y, level.step_y, height);
    float sums[PER_THREAD] = {};
#pragma unroll 4
    for (int tap = 0; tap < shrink_tap_count(level.blur_radius); tap++) {
        const float weight = shrink_weight(level.blur, tap, at.share);
        const Sample *row =
            static_cast<const Sample *>(job.frame.samples) +
            pixel_index(x, mirror_index(at.first - level.blur_radius + tap, height), width);
#pragma unroll
        for (int i = 0; i < PER_THREAD; i++)
            sums[i] =
                mul_add(weight, x + i * WARP_SIZE < width ? row[i * WARP_SIZE] : Sample{}, sums[i]);
    }
#pragma unroll
    for (int i = 0; i < PER_THREAD; i++)
        if (x + i * WARP_SIZE < width)
            level.squat[pixel_index(x + i * WARP_SIZE, y, width)] = sums[i];
}

__global__ void shrink_across(const __grid_constant__ ShrinkJob job) {
    constexpr int PER_THREAD = ACROSS_PER_THREAD;
    const LevelTile tile = level_tiles_find(&job, across_tiling, block_from_end());
    await_earlier_kernels();
    const ShrinkLevel &level = job.levels[tile.level];
    const int frame_width = job.frame.width, lanes = lanes_per_pixel(level);
    const int first_tap = threadIdx.x & (lanes - 1);
    const int x = (tile.left + threadIdx.x) >> (__ffs(lanes) - 1);
    const int y = tile.top + threadIdx.y * PER_THREAD;
    if (y >= level.height)
        return;
    const ResizeTap at = resize_tap((float)x, level.step_x, frame_width);
    const float *rows[PER_THREAD];
#pragma unroll
    for (int i = 0; i < PER_THREAD; i++)
        rows[i] = level.squat + pixel_index(0, min(y + i, level.height - 1), frame_width);
    float sums[PER_THREAD] = {};
#pragma unroll 2
    for (int tap = first_tap; tap < shrink_tap_count(level.blur_radius); tap += lanes) {
        const float weight = shrink_weight(level.blur, tap, at.share);
        const int column = mirror_index(at.first - level.blur_radius + tap, frame_width);
#pragma unroll
        for (int i = 0; i < PER_THREAD; i++)
            sums[i] = mul_add(weight, rows[i][column], sums[i]);
    }
    for (int partner = lanes / 2; partner > 0; partner /= 2) {
#pragma unroll
        for (int i = 0; i < PER_THREAD; i++)
            sums[i] += __shfl_xor_sync(ALL_LANES, sums[i], partner);
    }
#pragma unroll
    for (int i = 0; i < PER_THREAD; i++)
        if (first_tap == 0 && x < level.width && y + i < level.height)
            level.image[pixel_index(x, y + i, level.width)] = sums[i];
}

} // namespace

void farneback_shrink_cuda(Device *device, const ShrinkJob *job) {
    const dim3 down_grid(level_tiles_count(job, down_tiling, job->level_count));
    const dim3 across_grid(level_tiles_count(job, across_tiling, job->level_count));
    const dim3 block(WARP_SIZE, BLOCK_ROWS);
    launch_early(device, job->frame.deep ? shrink_down<float> : shrink_down<uint8_t>,
                 {down_grid, block}, *job);
    launch_early(device, shrink_across, {across_grid, block}, *job);
}
