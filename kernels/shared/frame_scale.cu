// A thread per pixel.
#include "kernels/device/launch.cuh"
#include "kernels/shared/frame_scale.h"

namespace {

__global__ void scale_pixels(const FrameScaleJob job) {
    const int x = thread_x(), y = thread_y();
    if (x >= job.width || y >= job.height)
        return;
    const size_t index = pixel_index(x, y, job.width);
    const float sample = scale_source(&job, job.type, index);
    job.target[index] = scale_level(&job, sample);
    if (job.known)
        job.known[index] = scale_is_known(&job, job.type, sample);
}

} // namespace

void frame_scale_cuda(Device *device, const FrameScaleJob *job) {
    launch(device, scale_pixels, cover_pixels(job->width, job->height), *job);
}
