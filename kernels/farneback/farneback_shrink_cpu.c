// Each row of a level is filtered down the frame into one full-width row, and then along it.
#include "kernels/farneback/farneback_stages.h"
#include "kernels/shared/rows_cpu.h"

#include <string.h>

enum { BAND_ROWS = 4 };

typedef struct {
    const ShrinkJob *job;
    const ShrinkLevel *level;
} LevelTask;

// `padded` starts blur_radius before the frame's first column.
static void shrink_down(float *padded, const Frame *frame, const ShrinkLevel *level, int y) {
    const int radius = level->blur_radius, width = frame->width;
    const ResizeTap at = resize_tap((float)y, level->step_y, frame->height);
    float *row = padded + radius;
    memset(row, 0, (size_t)width * sizeof *row);
    for (int tap = 0; tap < shrink_tap_count(radius); tap++)
        add_frame_row(row, frame, mirror_index(at.first - radius + tap, frame->height),
                      shrink_weight(level->blur, tap, at.share));
    for (int x = -radius; x < 0; x++)
        row[x] = row[mirror_index(x, width)];
    for (int x = width; x <= width + radius; x++)
        row[x] = row[mirror_index(x, width)];
}

static void shrink_across(float *restrict row, const float *padded, const ShrinkLevel *level,
                          int frame_width) {
    const int taps = shrink_tap_count(level->blur_radius);
    for (int x = 0; x < level->width; x++) {
        const ResizeTap at = resize_tap((float)x, level->step_x, frame_width);
        float sum = 0;
        for (int tap = 0; tap < taps; tap++)
            sum += shrink_weight(level->blur, tap, at.share) * padded[at.first + tap];
        row[x] = sum;
    }
}

// The same for a level as wide as the frame, where all pixels have the same weights.
static void blur_across(float *restrict row, const float *padded, const ShrinkLevel *level) {
    const int width = level->width;
    memset(row, 0, (size_t)width * sizeof *row);
    for (int tap = 0; tap <= 2 * level->blur_radius; tap++) {
        const float weight = shrink_weight(level->blur, tap, 0), *shifted = padded + tap;
        for (int x = 0; x < width; x++)
            row[x] += weight * shifted[x];
    }
}

static void shrink_band(const void *context, size_t begin, size_t end, size_t worker) {
    const LevelTask *task = context;
    const Frame *frame = &task->job->frame;
    const ShrinkLevel *level = task->level;
    float *padded =
        task->job->scratch + worker * shrink_scratch_count(frame->width, level->blur_radius);
    for (int y = (int)begin; y < (int)end; y++) {
        float *row = level->image + pixel_index(0, y, level->width);
        shrink_down(padded, frame, level, y);
        if (level->width == frame->width)
            blur_across(row, padded, level);
        else
            shrink_across(row, padded, level, frame->width);
    }
}

void CPU_STAGE(farneback_shrink)(Device *device, const ShrinkJob *job) {
    for (int i = 0; i < job->level_count; i++) {
        const LevelTask task = {job, &job->levels[i]};
        thread_pool_run(device->pool, (size_t)task.level->height, BAND_ROWS, shrink_band, &task);
    }
}
