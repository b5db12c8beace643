// A parallel loop per level and direction, with a band of rows to a task.
#include "kernels/shared/frame_fill_math.h"

#include <string.h>

enum { BAND_ROWS = 32 };

typedef struct {
    FillLevel fine, coarse;
} LevelPair;

static void seed_band(const void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    const FrameFillJob job = *(const FrameFillJob *)context;
    const FillLevel *first = &job.pyramid->levels[0];
    const int width = job.source.width;
    for (int y = (int)begin; y < (int)end; y++) {
        FillCell *restrict cells = first->cells + pixel_index(0, y, first->width);
        for (int x = 0; x < width / 2; x++)
            cells[x] = fill_seed(&job, 2 * x, 2 * x + 1, y);
        if (width % 2)
            cells[width / 2] = fill_seed(&job, width - 1, width - 1, y);
    }
}

static void pull_band(const void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    const LevelPair pair = *(const LevelPair *)context;
    for (int y = (int)begin; y < (int)end; y++)
        for (int x = 0; x < pair.coarse.width; x++)
            pair.coarse.cells[pixel_index(x, y, pair.coarse.width)] = fill_pull(&pair.fine, x, y);
}

static void push_band(const void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    const LevelPair pair = *(const LevelPair *)context;
    for (int y = (int)begin; y < (int)end; y++)
        for (int x = 0; x < pair.fine.width; x++)
            fill_push(&pair.fine, &pair.coarse, x, y);
}

static void fill_band(const void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    const FrameFillJob job = *(const FrameFillJob *)context;
    const int width = job.source.width;
    for (int y = (int)begin; y < (int)end; y++) {
        float *target = job.target + pixel_index(0, y, width);
        const uint8_t *mask = job.mask + pixel_index(0, y, width);
        for (int x = 0; x < width; x++)
            target[x] = frame_sample(&job.source, x, y);
        const uint8_t *hole = memchr(mask, 0, (size_t)width);
        for (int x = hole ? (int)(hole - mask) : width; x < width; x++)
            if (!mask[x])
                target[x] = fill_enlarged(&job.pyramid->levels[0], x, y);
    }
}

void CPU_STAGE(frame_fill)(Device *device, const FrameFillJob *job) {
    const FillLevel *levels = job->pyramid->levels;
    thread_pool_run(device->pool, (size_t)levels[0].height, BAND_ROWS, seed_band, job);
    for (int i = 1; i < job->pyramid->level_count; i++)
        thread_pool_run(device->pool, (size_t)levels[i].height, BAND_ROWS, pull_band,
                        &(LevelPair){levels[i - 1], levels[i]});
    for (int i = job->pyramid->level_count - 1; i >= 0; i--)
        thread_pool_run(device->pool, (size_t)levels[i].height, BAND_ROWS, push_band,
                        &(LevelPair){levels[i], fill_level_after(job->pyramid, i)});
    thread_pool_run(device->pool, (size_t)job->source.height, BAND_ROWS, fill_band, job);
}
