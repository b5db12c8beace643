// The edge-aware median: a thread per pixel of a 32x16 tile in shared memory. The few outliers of a
// tile are gathered, so that one warp works out their medians instead of every warp a few.
#include "kernels/device/launch.cuh"
#include "kernels/sgm/edge_median_math.h"

namespace {

constexpr int TILE_WIDTH = 32, TILE_HEIGHT = 16, THREADS = TILE_WIDTH * TILE_HEIGHT;
constexpr int PADDED_WIDTH = TILE_WIDTH + 2 * EDGE_REACH,
              PADDED_HEIGHT = TILE_HEIGHT + 2 * EDGE_REACH;

__global__ void __launch_bounds__(THREADS)
    edge_median_kernel(const __grid_constant__ SgmFilterJob job) {
    __shared__ float disparity[PADDED_HEIGHT * PADDED_WIDTH], grey[PADDED_HEIGHT * PADDED_WIDTH];
    __shared__ int outliers[THREADS], outlier_count;
    const int left = static_cast<int>(blockIdx.x) * TILE_WIDTH,
              top = static_cast<int>(blockIdx.y) * TILE_HEIGHT;
    const int thread = static_cast<int>(threadIdx.y * TILE_WIDTH + threadIdx.x);
    for (int i = thread; i < PADDED_HEIGHT * PADDED_WIDTH; i += THREADS) {
        const int x = left - EDGE_REACH + i % PADDED_WIDTH, y = top - EDGE_REACH + i / PADDED_WIDTH;
        disparity[i] = SGM_UNKNOWN;
        grey[i] = EDGE_NO_GREY;
        if (x >= 0 && x < job.width && y >= 0 && y < job.height)
            edge_load(&job, x, y, &disparity[i], &grey[i]);
    }
    if (thread == 0)
        outlier_count = 0;
    __syncthreads();

    const auto window = [&](int pixel) {
        const int centre =
            (pixel / TILE_WIDTH + EDGE_REACH) * PADDED_WIDTH + pixel % TILE_WIDTH + EDGE_REACH;
        return EdgeWindow{disparity + centre, grey + centre, PADDED_WIDTH};
    };
    const auto index = [&](int pixel) {
        return pixel_index(left + pixel % TILE_WIDTH, top + pixel / TILE_WIDTH, job.width);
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
    launch(device, edge_median_kernel,
           cover(job->width, job->height, dim3(TILE_WIDTH, TILE_HEIGHT)), *job);
}
