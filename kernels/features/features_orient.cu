// A warp to a point, and a lane to each column of its patch.
#include "kernels/features/features_math.h"
#include "kernels/features/features_stages.h"
#include "kernels/features/orient_math.h"
#include "kernels/features/point_warps.cuh"

namespace {

__global__ void __launch_bounds__(POINT_THREADS)
    orient(const __grid_constant__ Features features, int patch, const int16_t *weights_x) {
    const int pitch = centroid_pitch(patch);
    const int16_t *weights_y = weights_x + patch * pitch;
    await_earlier_kernels();
    const size_t count = *features.count;
    for (size_t i = first_point(); i < count; i += point_step()) {
        Keypoint &point = features.points[i];
        const FeatureLevel level = features.pyramid.levels[point.level];
        const LevelPlace place = keypoint_place(&point);
        const int left = (place.x >> BLEND_BITS) - patch / 2, across = place.x & (BLEND_ONE - 1);
        const int top = (place.y >> BLEND_BITS) - patch / 2, down = place.y & (BLEND_ONE - 1);
        int moment_x = 0, moment_y = 0;
        for (int x = threadIdx.x; x < patch; x += WARP_SIZE) {
            const int first = clamp_int(left + x, 0, level.width - 1);
            const int second = clamp_int(left + x + 1, 0, level.width - 1);
            const LevelSample *row = level_row(&level, top);
            int upper = blend_samples(row[first], row[second], across);
#pragma unroll 8
            for (int y = 0; y < patch; y++) {
                row = level_row(&level, top + y + 1);
                const int lower = blend_samples(row[first], row[second], across);
                const int sample = blend_samples(upper, lower, down);
                moment_x += weights_x[y * pitch + x] * sample;
                moment_y += weights_y[y * pitch + x] * sample;
                upper = lower;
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
    launch_early(device, orient, cover_points(device, job->features), job->features,
                 job->params.patch, job->centroid_weights);
}
