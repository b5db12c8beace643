// A thread per pixel.
#include "kernels/device/launch.cuh"
#include "kernels/flow/flow_check_math.h"

namespace {

__global__ void check_flow(const FlowCheckJob job) {
    const int x = thread_x(), y = thread_y();
    if (x < job.width && y < job.height)
        job.occlusion[pixel_index(x, y, job.width)] = flow_check_at(&job, x, y);
}

} // namespace

void flow_check_cuda(Device *device, const FlowCheckJob *job) {
    launch(device, check_flow, cover_pixels(job->width, job->height), *job);
}
