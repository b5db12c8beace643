// A parallel loop per level, with a band of rows to a task: blended down, and then across.
#include "kernels/features/blend_cpu.h"
#include "kernels/features/features_stages.h"

#include <string.h>

enum { ROWS_PER_TASK = 32 };

typedef struct {
    const FeaturesJob *job;
    const FeatureLevel *from, *to;
} ShrinkJob;

static void import_rows(const void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    const FeaturesJob *job = context;
    const FeatureLevel level = job->features.pyramid.levels[0];
    for (size_t y = begin; y < end; y++) {
        LevelSample *restrict row = level.samples + y * level.stride;
        if (job->frame.deep) {
            const float *restrict greys = (const float *)job->frame.samples + y * level.width;
            for (int x = 0; x < level.width; x++)
                row[x] = sample_from_deep(greys[x]);
        } else {
            const uint8_t *restrict greys = (const uint8_t *)job->frame.samples + y * level.width;
            for (int x = 0; x < level.width; x++)
                row[x] = (LevelSample)(greys[x] * LEVEL_GREY_STEP);
        }
    }
}

// Picking the pairs first leaves a loop that vectorises.
static void blend_columns(const LevelSample *restrict row, const uint16_t *restrict indices,
                          const int16_t *restrict weights, int width, LevelSample *restrict pairs,
                          LevelSample *restrict blended) {
#pragma GCC unroll 8
    for (int x = 0; x < width; x++)
        memcpy(&pairs[2 * x], &row[indices[x]], 2 * sizeof *pairs);
    for (int x = 0; x < width; x++)
        blended[x] = blend_lanes(pairs[2 * x], pairs[2 * x + 1], weights[x]);
}

static void shrink_rows(const void *context, size_t begin, size_t end, size_t worker) {
    const ShrinkJob *shrink = context;
    const FeatureLevel *from = shrink->from, *to = shrink->to;
    LevelSample *row = scratch_row(shrink->job, worker, 0);
    uint16_t *indices = (uint16_t *)scratch_row(shrink->job, worker, 1);
    int16_t *weights = scratch_row(shrink->job, worker, 2);
    LevelSample *pairs = scratch_row(shrink->job, worker, 3); // two rows long
    const Resampling across = resampling_between(from->width, to->width);
    const Resampling down = resampling_between(from->height, to->height);
    for (int x = 0; x < to->width; x++) {
        indices[x] = (uint16_t)resampling_index(across, x);
        weights[x] = lane_weight(resampling_weight(across, x));
    }
    for (int y = (int)begin; y < (int)end; y++) {
        const int upper = resampling_index(down, y), lower = min_int(upper + 1, from->height - 1);
        blend_runs(from->samples + pixel_index(0, upper, from->stride),
                   from->samples + pixel_index(0, lower, from->stride), resampling_weight(down, y),
                   from->width, row);
        row[from->width] = 0;
        blend_columns(row, indices, weights, to->width, pairs,
                      to->samples + pixel_index(0, y, to->stride));
    }
}

void CPU_STAGE(features_levels)(Device *device, const FeaturesJob *job) {
    const FeatureLevel *levels = job->features.pyramid.levels;
    thread_pool_run(device->pool, levels[0].height, ROWS_PER_TASK, import_rows, job);
    for (int i = 1; i < job->features.pyramid.count; i++) {
        const ShrinkJob shrink = {job, &levels[i - 1], &levels[i]};
        thread_pool_run(device->pool, levels[i].height, ROWS_PER_TASK, shrink_rows, &shrink);
    }
}
