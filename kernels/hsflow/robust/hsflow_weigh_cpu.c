// A task takes a band of rows, with a loop each for the constraints and the two links.
#include "kernels/hsflow/robust/weigh_math.h"
#include "kernels/shared/rows_cpu.h"

enum { BAND_ROWS = 8, SPAN = 512, STRIDE = SPAN + 2 };

static void constrain_span(const WeighJob *job, int left, int y, float *restrict xs,
                           float *restrict ys, float *restrict ts) {
    const int width = job->splines.width, height = job->splines.height;
    const int count = min_int(SPAN, width - left);
    const Penalties penalties = job->penalties;
    const float *restrict later = job->splines.later;
    const FlowVector *restrict flows = job->flow + pixel_index(left, y, width);
    float around[3 * STRIDE];
    for (int j = 0; j < 3; j++)
        copy_span_clamped(around + j * STRIDE,
                          job->splines.earlier +
                              pixel_index(0, clamp_int(y + j - 1, 0, height - 1), width),
                          width, left - 1, count + 2, 1);
    for (int i = 0; i < count; i++) {
        const HsflowConstraint constraint =
            weigh_constraint(&penalties, spline_on_pixel(around + STRIDE + 1 + i, STRIDE), later,
                             width, height, left + i, y, (FlowVector){flows[i].u, flows[i].v});
        xs[i] = constraint.x;
        ys[i] = constraint.y;
        ts[i] = constraint.t;
    }
}

// Links the first `count` pixels of a row to those `step` further on.
static void link_row(const WeighJob *job, size_t start, int step, int count,
                     float *restrict links) {
    const Penalties penalties = job->penalties;
    const FlowVector *restrict flows = job->flow + start;
    const float *restrict grey = job->grey + start;
    for (int x = 0; x < count; x++)
        links[x] = weigh_link(&penalties, flows[x + step].u - flows[x].u,
                              flows[x + step].v - flows[x].v, grey[x + step] - grey[x]);
    for (int x = count; x < job->splines.width; x++)
        links[x] = 0;
}

static void weigh_band(const void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    const WeighJob *job = context;
    const HsflowConstraints *out = &job->system.constraints;
    const int width = job->splines.width, height = job->splines.height;
    for (int y = (int)begin; y < (int)end; y++) {
        const size_t start = pixel_index(0, y, width);
        for (int left = 0; left < width; left += SPAN)
            constrain_span(job, left, y, out->x + start + left, out->y + start + left,
                           out->t + start + left);
        link_row(job, start, 1, width - 1, job->system.right_links + start);
        link_row(job, start, width, y < height - 1 ? width : 0, job->system.down_links + start);
    }
}

void CPU_STAGE(hsflow_weigh)(Device *device, const WeighJob *job) {
    thread_pool_run(device->pool, (size_t)job->splines.height, BAND_ROWS, weigh_band, job);
}
