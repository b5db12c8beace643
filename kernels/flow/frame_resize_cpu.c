// A task takes a band of the target, filtering down the columns and then along the rows.
#include "kernels/flow/frame_resize.h"
#include "kernels/flow/frame_resize_math.h"
#include "kernels/shared/rows_cpu.h"

#include <string.h>

enum { BAND_ROWS = 8 };

static void resize_columns(const FrameResizeJob *job, int y) {
    const int width = job->source.width;
    const TentSpan span = tent_span(y, job->height, job->source.height);
    float *sums = job->between + pixel_index(0, y, width), total = 0;
    memset(sums, 0, (size_t)width * sizeof *sums);
    for (int tap = 0; tap < span.count; tap++) {
        const float weight = tent_weight(&span, tap);
        add_frame_row(sums, &job->source, span.first + tap, weight);
        total += weight;
    }
    for (int x = 0; x < width; x++)
        sums[x] /= total;
}

// The rows of a band share each weight, and are the lanes of a vector. A short band repeats its
// last.
static void resize_rows(const FrameResizeJob *job, int top, int count) {
    const float *rows[BAND_ROWS];
    for (int i = 0; i < BAND_ROWS; i++)
        rows[i] = job->between + pixel_index(0, top + min_int(i, count - 1), job->source.width);
    for (int x = 0; x < job->width; x++) {
        const TentSpan span = tent_span(x, job->width, job->source.width);
        float sums[BAND_ROWS] = {0}, total = 0;
        for (int tap = 0; tap < span.count; tap++) {
            const float weight = tent_weight(&span, tap);
            for (int i = 0; i < BAND_ROWS; i++)
                sums[i] += weight * rows[i][span.first + tap];
            total += weight;
        }
        for (int i = 0; i < count; i++)
            job->target[pixel_index(x, top + i, job->width)] = sums[i] / total;
    }
}

static void resize_band(const void *job, size_t begin, size_t end, size_t worker) {
    (void)worker;
    for (int y = (int)begin; y < (int)end; y++)
        resize_columns(job, y);
    resize_rows(job, (int)begin, (int)(end - begin));
}

void CPU_STAGE(frame_resize)(Device *device, const FrameResizeJob *job) {
    thread_pool_run(device->pool, (size_t)job->height, BAND_ROWS, resize_band, job);
}
