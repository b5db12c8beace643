#include "kernels/shared/frame_scale.h"

void frame_scale_and_fill(Device *device, const FrameScaleJob *job, const FillPyramid *pyramid) {
    frame_scale(device, job);
    const Frame scaled = {job->target, job->width, job->height, true};
    if (job->known)
        frame_fill(device, &(FrameFillJob){scaled, job->known, pyramid, job->target});
}
