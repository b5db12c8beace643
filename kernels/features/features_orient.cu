// A warp to a point, and a lane to each column of its patch.
#include "kernels/device/launch.cuh"
#include "kernels/features/features_math.h"
#include "kernels/features/features_stages.h"

namespace {

constexpr int WARPS = 4, BLOCKS_PER_MULTIPROCESSOR = 32;

__device__ __forceinline__ int warp_sum(int value) {
#if defined(CUDA_SHIM) || __CUDA_ARCH__ >= 800
    return __reduce_add_sync(ALL_LANES, value);
#else
    for (int gap = WARP_SIZE / 2; gap > 0; gap /= 2)
        value += __shfl_xor_sync(ALL_LANES, value, gap);
    return value;
#endif
}

__global__ void __launch_bounds__(WARPS *WARP_SIZE)
    orient(const __grid_constant__ Features features, int radius) {
    const size_t count = *features.count;
    for (size_t i = blockIdx.x * WARPS + threadIdx.y; i < count; i += gridDim.x * WARPS) {
        Keypoint &point = features.points[i];
        const FeatureLevel &level = features.pyramid.levels[point.level];
        const LevelSample *centre =
            level.samples + pixel_index(point.column, point.row, level.stride);
        int moment_x = 0, moment_y = 0;
        for (int dx = static_cast<int>(threadIdx.x) - radius; dx <= radius; dx += WARP_SIZE) {
#pragma unroll 16
            for (int dy = -radius; dy <= radius; dy++) {
                const int sample = __ldg(&centre[dy * level.stride + dx]);
                const int in_disc = patch_holds(dx, dy, radius) ? sample : 0;
                moment_x += dx * in_disc;
                moment_y += dy * in_disc;
            }
        }
        moment_x = warp_sum(moment_x);
        moment_y = warp_sum(moment_y);
        if (threadIdx.x == 0)
            point.angle = direction_degrees(moment_x, moment_y);
    }
}

} // namespace

void features_orient_cuda(Device *device, const FeaturesJob *job) {
    const size_t needed = (size_t{job->features.capacity} + WARPS - 1) / WARPS;
    const size_t enough = BLOCKS_PER_MULTIPROCESSOR * cuda_device(device)->multiprocessors;
    launch(device, orient, {dim3(needed < enough ? needed : enough), dim3(WARP_SIZE, WARPS)},
           job->features, job->params.patch / 2);
}
