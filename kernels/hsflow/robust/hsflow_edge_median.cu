// A block holds a tile and the diamond's reach around it in shared memory.
#include "kernels/device/launch.cuh"
#include "kernels/hsflow/robust/edge_median_math.h"

namespace {

constexpr int TILE_COLUMNS = WARP_SIZE, TILE_ROWS = 16, THREADS = TILE_COLUMNS * TILE_ROWS;
constexpr int STRIDE = TILE_COLUMNS + 2 * DIAMOND_REACH,
              CELLS = STRIDE * (TILE_ROWS + 2 * DIAMOND_REACH);

__global__ void __launch_bounds__(THREADS) edge_median(const __grid_constant__ EdgeMedianJob job) {
    __shared__ float u[CELLS], v[CELLS], grey[CELLS], trust[CELLS];
    const int left = blockIdx.x * TILE_COLUMNS - DIAMOND_REACH,
              top = blockIdx.y * TILE_ROWS - DIAMOND_REACH;
    await_earlier_kernels();
    for (int i = threadIdx.y * TILE_COLUMNS + threadIdx.x; i < CELLS; i += THREADS)
        edge_median_load(&job, left + i % STRIDE, top + i / STRIDE, u + i, v + i, grey + i,
                         trust + i);
    __syncthreads();
    const int x = thread_x(), y = thread_y(), centre = (y - top) * STRIDE + x - left;
    if (x < job.fields.width && y < job.fields.height)
        job.fields.target[y * job.fields.width + x] =
            edge_median_at({u + centre, v + centre, grey + centre, trust + centre, STRIDE});
}

} // namespace

void hsflow_edge_median_cuda(Device *device, const EdgeMedianJob *job) {
    launch_early(device, edge_median,
                 cover(job->fields.width, job->fields.height, dim3(TILE_COLUMNS, TILE_ROWS)), *job);
}
