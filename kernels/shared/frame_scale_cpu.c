// A task takes a band of rows.
#include "kernels/shared/frame_scale.h"

enum { BAND_ROWS = 32 };

PORTABLE void scale_run(const FrameScaleJob job, SampleType type, size_t first, size_t end) {
    for (size_t i = first; i < end; i++)
        job.target[i] = scale_level(&job, scale_source(&job, type, i));
    for (size_t i = first; job.known && i < end; i++)
        job.known[i] = scale_is_known(&job, type, scale_source(&job, type, i));
}

static void scale_band(const void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    const FrameScaleJob *job = context;
    const size_t width = (size_t)job->width;
    if (job->type == SAMPLE_U8)
        scale_run(*job, SAMPLE_U8, begin * width, end * width);
    else if (job->type == SAMPLE_U16)
        scale_run(*job, SAMPLE_U16, begin * width, end * width);
    else
        scale_run(*job, SAMPLE_F32, begin * width, end * width);
}

void CPU_STAGE(frame_scale)(Device *device, const FrameScaleJob *job) {
    thread_pool_run(device->pool, (size_t)job->height, BAND_ROWS, scale_band, job);
}
