// A task walks down a band of rows, warping each into a ring just ahead of its derivatives.
#include "kernels/hsflow/textbook/textbook_stages.h"

enum { BAND_ROWS = 64, RIM = HSFLOW_DERIVATIVE_RADIUS };

typedef struct {
    float *mean; // goes on for RIM pixels on either side
    float *change;
} WarpedRow;

static WarpedRow ring_row(const HsflowLineariseJob *job, float *ring, int y) {
    const int length = job->width + 2 * RIM;
    float *start = ring + pixel_index(0, 2 * ((y + RIM) % HSFLOW_RING_ROWS), length);
    return (WarpedRow){start + RIM, start + length};
}

static void warp_pixels(const float *restrict earlier_row, const float *restrict later,
                        const FlowVector *restrict flow_row, int width, int height, int y,
                        float *restrict mean, float *restrict change) {
    for (int x = 0; x < width; x++) {
        const FlowVector flow = {flow_row[x].u, flow_row[x].v};
        const float warped = hsflow_warp(later, width, height, x, y, flow);
        mean[x] = 0.5f * (earlier_row[x] + warped);
        change[x] = warped - earlier_row[x];
    }
}

// `y` may lie up to RIM rows outside the image.
static void warp_row(const HsflowLineariseJob *job, float *ring, int y) {
    const WarpedRow row = ring_row(job, ring, y);
    const int width = job->width, source_y = clamp_int(y, 0, job->height - 1);
    const size_t start = pixel_index(0, source_y, width);
    warp_pixels(job->earlier + start, job->later, job->flow + start, width, job->height, source_y,
                row.mean, row.change);
    for (int i = 1; i <= RIM; i++) {
        row.mean[-i] = row.mean[0];
        row.mean[width - 1 + i] = row.mean[width - 1];
    }
}

static void constrain_row(const HsflowLineariseJob *job, float *ring, int y, float *restrict out_x,
                          float *restrict out_y, float *restrict out_t) {
    const int width = job->width, height = job->height;
    const float alpha = job->alpha;
    const FlowVector *flow_row = job->flow + pixel_index(0, y, width);
    const float *change = ring_row(job, ring, y).change, *mean = ring_row(job, ring, y).mean;
    const float *far_above = ring_row(job, ring, y - 2).mean;
    const float *above = ring_row(job, ring, y - 1).mean, *below = ring_row(job, ring, y + 1).mean;
    const float *far_below = ring_row(job, ring, y + 2).mean;
    for (int x = 0; x < width; x++) {
        const FlowVector flow = {flow_row[x].u, flow_row[x].v};
        const HsflowConstraint constraint =
            hsflow_constraint(hsflow_derivative(mean[x - 2], mean[x - 1], mean[x + 1], mean[x + 2]),
                              hsflow_derivative(far_above[x], above[x], below[x], far_below[x]),
                              change[x], hsflow_visibility(width, height, x, y, flow), alpha);
        out_x[x] = constraint.x;
        out_y[x] = constraint.y;
        out_t[x] = constraint.t;
    }
    for (int x = width; x < hsflow_stride(width); x++)
        out_x[x] = out_y[x] = out_t[x] = 0;
}

static void linearise_band(const void *context, size_t begin, size_t end, size_t worker) {
    const HsflowLineariseJob *job = context;
    const HsflowConstraints *out = &job->constraints;
    float *ring = job->scratch + worker * hsflow_linearise_scratch(job->width);
    for (int y = (int)begin - RIM; y < (int)begin + RIM; y++)
        warp_row(job, ring, y);
    for (int y = (int)begin; y < (int)end; y++) {
        const size_t start = pixel_index(0, y, hsflow_stride(job->width));
        warp_row(job, ring, y + RIM);
        constrain_row(job, ring, y, out->x + start, out->y + start, out->t + start);
    }
}

void CPU_STAGE(hsflow_linearise)(Device *device, const HsflowLineariseJob *job) {
    thread_pool_run(device->pool, (size_t)job->height, BAND_ROWS, linearise_band, job);
}
