#include "kernels/device/launch.cuh"
#include "kernels/shared/flow_resize.h"

namespace {

constexpr int BLOCK_ROWS = 8;

__global__ void resize_flow(const FlowResizeJob job) {
    const int x = thread_x(), y = thread_y();
    if (x < job.width && y < job.height)
        job.target[pixel_index(x, y, job.width)] = flow_resize_at(&job.resize, x, y);
}

} // namespace

void flow_resize_cuda(Device *device, const FlowResizeJob *job) {
    launch(device, resize_flow, cover(job->width, job->height, dim3(WARP_SIZE, BLOCK_ROWS)), *job);
}
