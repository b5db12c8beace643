// A thread writes a few rows of one column, which share their horizontal weights.
#include "kernels/device/launch.cuh"
#include "kernels/features/features_math.h"
#include "kernels/features/features_stages.h"

namespace {

constexpr int BLOCK_COLUMNS = 128, BLOCK_ROWS = 2, ROWS_PER_THREAD = 8;

__global__ void import_frame(Frame frame, FeatureLevel level) {
    const int x = thread_x(), top = thread_y() * ROWS_PER_THREAD;
    await_earlier_kernels();
    if (x >= level.width)
        return;
    LevelSample column[ROWS_PER_THREAD];
    for (int i = 0; i < ROWS_PER_THREAD; i++)
        column[i] = sample_from_deep(frame_sample(&frame, x, min(top + i, level.height - 1)));
    for (int i = 0; i < ROWS_PER_THREAD; i++)
        if (top + i < level.height)
            level.samples[pixel_index(x, top + i, level.stride)] = column[i];
}

__global__ void shrink_level(FeatureLevel from, FeatureLevel to, Resampling across,
                             Resampling down) {
    const int x = thread_x(), top = thread_y() * ROWS_PER_THREAD;
    await_earlier_kernels();
    if (x >= to.width)
        return;
    const LevelSample *left = from.samples + resampling_index(across, x);
    LevelSample column[ROWS_PER_THREAD];
    for (int i = 0; i < ROWS_PER_THREAD; i++) {
        const int y = min(top + i, to.height - 1);
        const int row = resampling_index(down, y), weight = resampling_weight(down, y);
        const LevelSample *upper = left + pixel_index(0, row, from.stride);
        const LevelSample *lower = row + 1 < from.height ? upper + from.stride : upper;
        column[i] =
            blend_samples(blend_samples(upper[0], lower[0], weight),
                          blend_samples(upper[1], lower[1], weight), resampling_weight(across, x));
    }
    for (int i = 0; i < ROWS_PER_THREAD; i++)
        if (top + i < to.height)
            to.samples[pixel_index(x, top + i, to.stride)] = column[i];
}

LaunchShape cover_level(const FeatureLevel &level) {
    return cover(level.width, divide_up(level.height, ROWS_PER_THREAD),
                 dim3(BLOCK_COLUMNS, BLOCK_ROWS));
}

} // namespace

void features_levels_cuda(Device *device, const FeaturesJob *job) {
    const FeatureLevel *levels = job->features.pyramid.levels;
    launch(device, import_frame, cover_level(levels[0]), job->frame, levels[0]);
    for (int i = 1; i < job->features.pyramid.count; i++) {
        const FeatureLevel &from = levels[i - 1], &to = levels[i];
        launch_early(device, shrink_level, cover_level(to), from, to,
                     resampling_between(from.width, to.width),
                     resampling_between(from.height, to.height));
    }
}
