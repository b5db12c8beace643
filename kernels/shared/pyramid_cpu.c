// A task takes a band of the halved level. Each row is smoothed down the source, in spans that stay
// in the first-level cache, and then across.
#include "kernels/shared/pyramid_stages.h"

#include <string.h>

enum { ROWS_PER_TASK = 16, SPAN = 1024 }; // both count pixels of the halved level

static void copy_rows(const Frame *source, int top, int bottom, float *restrict copy) {
    const size_t begin = pixel_index(0, top, source->width);
    const size_t end = pixel_index(0, bottom, source->width);
    if (source->deep) {
        memcpy(copy + begin, (const float *)source->samples + begin, (end - begin) * sizeof *copy);
        return;
    }
    const uint8_t *restrict samples = source->samples;
    for (size_t i = begin; i < end; i++)
        copy[i] = samples[i];
}

// Smooths `count` columns from `left` on, around source row `y`.
static void smooth_columns(const Frame *source, int left, int y, int count, float *restrict out) {
    size_t at[PYRAMID_TAPS];
    for (int i = 0; i < PYRAMID_TAPS; i++)
        at[i] =
            pixel_index(left, mirror_index(y + i - PYRAMID_RADIUS, source->height), source->width);
    if (source->deep) {
        const float *restrict in = source->samples;
        for (int x = 0; x < count; x++)
            out[x] = pyramid_smooth(in[at[0] + x], in[at[1] + x], in[at[2] + x], in[at[3] + x],
                                    in[at[4] + x]);
        return;
    }
    // Exact in integers as in floats, and faster.
    const uint8_t *restrict in = source->samples;
    for (int x = 0; x < count; x++) {
        const uint16_t sum =
            in[at[0] + x] + in[at[4] + x] + 4 * (in[at[1] + x] + in[at[3] + x]) + 6 * in[at[2] + x];
        out[x] = (float)sum * (1.0f / 16);
    }
}

// Pixels [left, left + count) of row `y` of the halved level.
static void halve_span(const Frame *source, int left, int y, int count, float *restrict out) {
    float columns[2 * SPAN + PYRAMID_TAPS];
    const int first = 2 * left - PYRAMID_RADIUS, last = 2 * (left + count - 1) + PYRAMID_RADIUS;
    const int begin = max_int(first, 0), end = min_int(last + 1, source->width);
    smooth_columns(source, begin, 2 * y, end - begin, columns + (begin - first));
    for (int x = first; x < begin; x++)
        columns[x - first] = columns[mirror_index(x, source->width) - first];
    for (int x = end; x <= last; x++)
        columns[x - first] = columns[mirror_index(x, source->width) - first];
    for (int x = 0; x < count; x++) {
        const float *taps = columns + 2 * x;
        out[x] = pyramid_smooth(taps[0], taps[1], taps[2], taps[3], taps[4]);
    }
}

static void halve_rows(const void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    const PyramidJob *job = context;
    const Frame *source = &job->source;
    const int width = pyramid_half_side(source->width);
    if (job->copy)
        copy_rows(source, 2 * (int)begin, min_int(2 * (int)end, source->height), job->copy);
    if (!job->half)
        return;
    for (int y = (int)begin; y < (int)end; y++)
        for (int x = 0; x < width; x += SPAN)
            halve_span(source, x, y, min_int(SPAN, width - x),
                       job->half + pixel_index(x, y, width));
}

void CPU_STAGE(pyramid_halve)(Device *device, const PyramidJob *job) {
    thread_pool_run(device->pool, (size_t)pyramid_half_side(job->source.height), ROWS_PER_TASK,
                    halve_rows, job);
}
