// A thread per pixel of the target.
#include "kernels/device/launch.cuh"
#include "kernels/shared/flow_resize.h"

namespace {

__global__ void resize_flow(const FlowResizeJob job) {
    const int x = thread_x(), y = thread_y();
    await_earlier_kernels();
    if (x >= job.width || y >= job.height)
        return;
    const size_t index = pixel_index(x, y, job.width);
    const FlowVector flow = flow_resize_at(&job.resize, x, y);
    job.target[index] = job.added ? flow_sum(flow, job.added[index]) : flow;
}

} // namespace

void flow_resize_cuda(Device *device, const FlowResizeJob *job) {
    launch_early(device, resize_flow, cover_pixels(job->width, job->height), *job);
}
