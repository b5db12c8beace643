// A task takes a band of rows.
#include "kernels/flow/flow_check_math.h"

enum { BAND_ROWS = 32 };

static void check_band(const void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    const FlowCheckJob job = *(const FlowCheckJob *)context;
    for (int y = (int)begin; y < (int)end; y++)
        for (int x = 0; x < job.width; x++)
            job.occlusion[pixel_index(x, y, job.width)] = flow_check_at(&job, x, y);
}

void CPU_STAGE(flow_check)(Device *device, const FlowCheckJob *job) {
    thread_pool_run(device->pool, (size_t)job->height, BAND_ROWS, check_band, job);
}
