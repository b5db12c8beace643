// u and v are treated alike, as floats whose neighbours lie two apart.
#include "kernels/shared/flow_median.h"
#include "kernels/shared/median_math.h"

enum { BAND_ROWS = 16, SPAN = 512, RADIUS = FLOW_MEDIAN_RADIUS };

static void filter_span(const FlowMedianJob *job, int left, int y) {
    const int count = min_int(SPAN, job->width - left);
    const int begin = max_int(left - RADIUS, 0), end = min_int(left + count + RADIUS, job->width);
    const float *rows[2 * RADIUS + 1];
    for (int i = 0; i <= 2 * RADIUS; i++) {
        const int row = clamp_int(y + i - RADIUS, 0, job->height - 1);
        rows[i] = (const float *)(job->source + pixel_index(begin, row, job->width));
    }
    float columns[2 * (SPAN + 2 * RADIUS)];
    const int first = 2 * (begin - left + RADIUS), length = 2 * (end - begin);
    for (int i = 0; i < length; i++)
        columns[first + i] =
            median_of_5(rows[0][i], rows[1][i], rows[2][i], rows[3][i], rows[4][i]);
    for (int i = first - 1; i >= 0; i--)
        columns[i] = columns[i + 2];
    for (int i = first + length; i < 2 * (count + 2 * RADIUS); i++)
        columns[i] = columns[i - 2];
    float *restrict target = (float *)(job->target + pixel_index(left, y, job->width));
    for (int i = 0; i < 2 * count; i++)
        target[i] = median_of_5(columns[i], columns[i + 2], columns[i + 4], columns[i + 6],
                                columns[i + 8]) +
                    0.0f;
}

static void filter_band(const void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    const FlowMedianJob *job = context;
    for (int y = (int)begin; y < (int)end; y++)
        for (int left = 0; left < job->width; left += SPAN)
            filter_span(job, left, y);
}

void CPU_STAGE(flow_median)(Device *device, const FlowMedianJob *job) {
    thread_pool_run(device->pool, (size_t)job->height, BAND_ROWS, filter_band, job);
}
