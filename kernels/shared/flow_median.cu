// A thread takes the medians down one column for ROWS rows, and gets its neighbours' by shuffles.
// The outer lanes of a warp are margin.
#include "kernels/device/launch.cuh"
#include "kernels/shared/flow_median.h"
#include "kernels/shared/median_math.h"

namespace {

constexpr int RADIUS = FLOW_MEDIAN_RADIUS, ROWS = 4, WARPS = 4;
constexpr int TILE_COLUMNS = WARP_SIZE - 2 * RADIUS, TILE_ROWS = WARPS * ROWS;

__device__ __forceinline__ float median_around(const float *column) {
    const float own = median_of_5(column[0], column[1], column[2], column[3], column[4]);
    return median_of_5(__shfl_up_sync(ALL_LANES, own, 2), __shfl_up_sync(ALL_LANES, own, 1), own,
                       __shfl_down_sync(ALL_LANES, own, 1), __shfl_down_sync(ALL_LANES, own, 2));
}

__global__ void __launch_bounds__(WARPS *WARP_SIZE) median(const FlowMedianJob job) {
    const int lane = threadIdx.x, x = blockIdx.x * TILE_COLUMNS + lane - RADIUS;
    const int top = thread_y() * ROWS;
    await_earlier_kernels();
    float u[ROWS + 2 * RADIUS], v[ROWS + 2 * RADIUS];
#pragma unroll
    for (int i = 0; i < ROWS + 2 * RADIUS; i++) {
        const FlowVector flow =
            job.source[clamp_int(top + i - RADIUS, 0, job.height - 1) * job.width +
                       clamp_int(x, 0, job.width - 1)];
        u[i] = flow.u;
        v[i] = flow.v;
    }
    const bool writes = lane >= RADIUS && lane < WARP_SIZE - RADIUS && x < job.width;
#pragma unroll
    for (int i = 0; i < ROWS; i++) {
        const FlowVector flow = {median_around(u + i) + 0.0f, median_around(v + i) + 0.0f};
        if (writes && top + i < job.height)
            job.target[(top + i) * job.width + x] = flow;
    }
}

} // namespace

void flow_median_cuda(Device *device, const FlowMedianJob *job) {
    const dim3 grid(divide_up(job->width, TILE_COLUMNS), divide_up(job->height, TILE_ROWS));
    launch_early(device, median, {grid, dim3(WARP_SIZE, WARPS)}, *job);
}
