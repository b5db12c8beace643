// The edge-aware median: a thread per pixel of a 32x16 tile in shared memory. The few outliers of a
// tile are gathered, so that one warp works out their medians instead of every warp a few.
#include "kernels/device/launch.cuh"
#include "kernels/sgm/edge_median_math.h"

namespace {

constexpr int TILE_COLUMNS = WARP_SIZE, TILE_ROWS = 16, THREADS = TILE_COLUMNS * TILE_ROWS;
constexpr int PADDED_COLUMNS = TILE_COLUMNS + 2 * EDGE_REACH,
              PADDED_ROWS = TILE_ROWS + 2 * EDGE_REACH;

__global__ void __launch_bounds__(THREADS) edge_median(const __grid_constant__ SgmFilterJob job) {
    __shared__ float disparity[PADDED_ROWS * PADDED_COLUMNS], grey[PADDED_ROWS * PADDED_COLUMNS];
    __shared__ int outliers[THREADS], outlier_count;
    const int left = static_cast<int>(blockIdx.x) * TILE_COLUMNS,
              top = static_cast<int>(blockIdx.y) * TILE_ROWS;
    const int thread = static_cast<int>(threadIdx.y * TILE_COLUMNS + threadIdx.x);
    for (int i = thread; i < PADDED_ROWS * PADDED_COLUMNS; i += THREADS) {
        const int x = left - EDGE_REACH + i % PADDED_COLUMNS,
                  y = top - EDGE_REACH + i / PADDED_COLUMNS;
        disparity[i] = SGM_UNKNOWN;
        grey[i] = EDGE_NO_GREY;
        if (x >= 0 && x < job.width && y >= 0 && y < job.height)
            edge_load(&job, x, y, &disparity[i], &grey[i]);
    }
    if (thread == 0)
        outlier_count = 0;
    __syncthreads();

    const auto window = [&](int pixel) {
        const int centre = (pixel / TILE_COLUMNS + EDGE_REACH) * PADDED_COLUMNS +
                           pixel % TILE_COLUMNS + EDGE_REACH;
        return EdgeWindow{disparity + centre, grey + centre, PADDED_COLUMNS};
    };
    const auto index = [&](int pixel) {
        return pixel_index(left + pixel % TILE_COLUMNS, top + pixel / TILE_COLUMNS, job.width);
    };
    if (is_outlier(window(thread)))
        outliers[atomicAdd(&outlier_count, 1)] = thread;
    else if (thread_x() < job.width && thread_y() < job.height)
        edge_store(&job, index(thread), window(thread), false);
    __syncthreads();
    if (thread < outlier_count)
        edge_store(&job, index(outliers[thread]), window(outliers[thread]), true);
}

} // namespace

void sgm_edge_median_cuda(Device *device, const SgmFilterJob *job) {
    launch(device, edge_median, cover(job->width, job->height, dim3(TILE_COLUMNS, TILE_ROWS)),
           *job);
}
