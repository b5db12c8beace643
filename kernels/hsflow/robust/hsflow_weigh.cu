// A thread per pixel. Its neighbours' loads meet in the first-level cache.
#include "kernels/device/launch.cuh"
#include "kernels/hsflow/robust/weigh_math.h"

namespace {

__device__ __forceinline__ float link_between(const WeighJob &job, int pixel, int neighbour) {
    const FlowVector own = job.flow[pixel], other = job.flow[neighbour];
    const float link = weigh_link(&job.penalties, other.u - own.u, other.v - own.v,
                                  job.grey[neighbour] - job.grey[pixel]);
    return neighbour != pixel ? link : 0;
}

__global__ void __launch_bounds__(WARP_SIZE *PIXEL_BLOCK_ROWS) weigh(const WeighJob job) {
    const int x = thread_x(), y = thread_y(), width = job.splines.width,
              height = job.splines.height;
    await_earlier_kernels();
    if (x >= width || y >= height)
        return;
    const int pixel = y * width + x;
    float around[3 * 3];
#pragma unroll
    for (int i = 0; i < 3 * 3; i++)
        around[i] = job.splines.earlier[clamp_int(y + i / 3 - 1, 0, height - 1) * width +
                                        clamp_int(x + i % 3 - 1, 0, width - 1)];
    const HsflowConstraint constraint =
        weigh_constraint(&job.penalties, spline_on_pixel(around + 4, 3), job.splines.later, width,
                         height, x, y, job.flow[pixel]);
    const float right = link_between(job, pixel, x < width - 1 ? pixel + 1 : pixel);
    const float down = link_between(job, pixel, y < height - 1 ? pixel + width : pixel);
    job.system.constraints.x[pixel] = constraint.x;
    job.system.constraints.y[pixel] = constraint.y;
    job.system.constraints.t[pixel] = constraint.t;
    job.system.right_links[pixel] = right;
    job.system.down_links[pixel] = down;
}

} // namespace

void hsflow_weigh_cuda(Device *device, const WeighJob *job) {
    launch_early(device, weigh, cover_pixels(job->splines.width, job->splines.height), *job);
}
