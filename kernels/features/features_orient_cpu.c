// A patch is copied into one run of samples, so that moving it between pixels takes two long blends
// and each moment is one long dot product.
#include "kernels/features/orient_cpu.h"

#include "kernels/features/blend_cpu.h"
#include "kernels/features/orient_math.h"

#include <string.h>

enum {
    POINTS_PER_TASK = 256,
    COPY_WIDTH = LEVEL_PADDING,
    MAX_SAMPLES = (FEATURES_MAX_PATCH + 1) * (FEATURES_MAX_PATCH + 1),
};

// Beyond the level its edge repeats.
static void copy_square(const FeatureLevel *level, int left, int top, int side, int pitch,
                        LevelSample *restrict samples) {
    const bool within = left >= 0 && left + side <= level->width;
    for (int y = 0; y < side; y++, samples += pitch) {
        const LevelSample *row = level_row(level, top + y);
        if (within)
            for (int x = 0; x < pitch; x += COPY_WIDTH)
                memcpy(samples + x, row + left + x, COPY_WIDTH * sizeof *samples);
        else
            for (int x = 0; x < pitch; x++)
                samples[x] = row[clamp_int(left + x, 0, level->width - 1)];
    }
}

static float patch_angle(const FeaturesJob *job, const Keypoint *point) {
    const int patch = job->params.patch, pitch = centroid_pitch(patch), count = patch * pitch;
    const LevelPlace place = keypoint_place(point);
    LevelSample samples[MAX_SAMPLES + 1], across[MAX_SAMPLES];
    copy_square(&job->features.pyramid.levels[point->level], (place.x >> BLEND_BITS) - patch / 2,
                (place.y >> BLEND_BITS) - patch / 2, patch + 1, pitch, samples);
    samples[count + pitch] = 0;
    blend_runs(samples, samples + 1, place.x & (BLEND_ONE - 1), count + pitch, across);
    blend_runs(across, across + pitch, place.y & (BLEND_ONE - 1), count, samples);
    const int16_t *weights_x = job->centroid_weights, *weights_y = weights_x + count;
    int moment_x = 0, moment_y = 0;
    for (int i = 0; i < count; i++) {
        moment_x += weights_x[i] * samples[i];
        moment_y += weights_y[i] * samples[i];
    }
    return direction_degrees(moment_x, moment_y);
}

void CPU_STAGE(features_orient_some)(const FeaturesJob *job, const uint32_t *indices,
                                     size_t count) {
    for (size_t i = 0; i < count; i++) {
        Keypoint *point = &job->features.points[indices[i]];
        point->angle = patch_angle(job, point);
    }
}

static void orient_points(const void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    const FeaturesJob *job = context;
    CPU_STAGE(features_orient_some)(job, job->order + begin, end - begin);
}

void CPU_STAGE(features_orient)(Device *device, const FeaturesJob *job) {
    thread_pool_run(device->pool, *job->features.count, POINTS_PER_TASK, orient_points, job);
}
