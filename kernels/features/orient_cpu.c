// A patch is copied into one run of samples, so that each moment is one long dot product.
#include "kernels/features/features_math.h"
#include "kernels/features/features_stages.h"

#include <string.h>

enum {
    POINTS_PER_TASK = 256,
    COPY_WIDTH = LEVEL_PADDING,
    MAX_PATCH_SAMPLES = FEATURES_MAX_PATCH * (FEATURES_MAX_PATCH + 1),
};

typedef struct {
    const Features *features;
    int patch, pitch;
    int16_t dx[MAX_PATCH_SAMPLES], dy[MAX_PATCH_SAMPLES]; // 0 outside the disc
} OrientJob;

static float patch_angle(const OrientJob *job, const Keypoint *point) {
    const FeatureLevel *level = &job->features->pyramid.levels[point->level];
    const int left = point->column - job->patch / 2, top = point->row - job->patch / 2;
    LevelSample samples[MAX_PATCH_SAMPLES];
    int count = 0;
    for (int y = 0; y < job->patch; y++)
        for (int x = 0; x < job->pitch; x += COPY_WIDTH, count += COPY_WIDTH)
            memcpy(samples + count, level->samples + pixel_index(left + x, top + y, level->stride),
                   COPY_WIDTH * sizeof *samples);
    int moment_x = 0, moment_y = 0;
    for (int i = 0; i < count; i++) {
        moment_x += job->dx[i] * samples[i];
        moment_y += job->dy[i] * samples[i];
    }
    return direction_degrees(moment_x, moment_y);
}

static void orient_points(const void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    const OrientJob *job = context;
    for (size_t i = begin; i < end; i++)
        job->features->points[i].angle = patch_angle(job, &job->features->points[i]);
}

void CPU_STAGE(features_orient)(Device *device, const FeaturesJob *job) {
    const int patch = job->params.patch, radius = patch / 2;
    OrientJob orient = {&job->features, patch, round_up(patch, COPY_WIDTH), {0}, {0}};
    for (int dy = -radius; dy <= radius; dy++) {
        for (int dx = -radius; dx <= radius; dx++) {
            if (!patch_holds(dx, dy, radius))
                continue;
            const size_t i = pixel_index(dx + radius, dy + radius, orient.pitch);
            orient.dx[i] = (int16_t)dx;
            orient.dy[i] = (int16_t)dy;
        }
    }
    thread_pool_run(device->pool, *job->features.count, POINTS_PER_TASK, orient_points, &orient);
}
