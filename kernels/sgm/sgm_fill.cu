// Fills holes along the rows, a warp to each, and then rows that have nothing to fill from.
#include "kernels/device/launch.cuh"
#include "kernels/sgm/filter_math.h"

namespace {

constexpr int BLOCK_COLUMNS = 64, BLOCK_ROWS = 4;

// The nearest known value at or before each lane's; `carried` is that before the first lane.
__device__ float nearest_known(float value, float &carried) {
    const int lane = static_cast<int>(threadIdx.x);
    const unsigned known = __ballot_sync(ALL_LANES, value != SGM_UNKNOWN) << (WARP_SIZE - 1 - lane);
    const float found = __shfl_sync(ALL_LANES, value, lane - __clz(static_cast<int>(known)));
    const float nearest = known != 0 ? found : carried;
    carried = __shfl_sync(ALL_LANES, nearest, WARP_SIZE - 1);
    return nearest;
}

__global__ void fill_rows(const __grid_constant__ SgmFilterJob job) {
    const int y = thread_y();
    if (y >= job.height)
        return;
    const float *row = job.disparity + pixel_index(0, y, job.width);
    float *filled = job.spare + pixel_index(0, y, job.width);
    for (int backward = 0; backward < 2; backward++) {
        float carried = SGM_UNKNOWN;
        for (int done = 0; done < job.width; done += WARP_SIZE) {
            const int along = done + static_cast<int>(threadIdx.x);
            const int x = backward ? job.width - 1 - along : along;
            const float nearest = nearest_known(along < job.width ? row[x] : SGM_UNKNOWN, carried);
            if (along < job.width)
                filled[x] = backward ? lesser(filled[x], nearest) : nearest;
        }
        __syncwarp();
    }
}

__global__ void copy_back(const __grid_constant__ SgmFilterJob job) {
    const int x = thread_x(), y = thread_y();
    if (x < job.width && y < job.height)
        copy_filled_pixel(&job, x, y, nearest_filled_row(&job, y));
}

} // namespace

void sgm_fill_cuda(Device *device, const SgmFilterJob *job) {
    launch(device, fill_rows, cover(WARP_SIZE, job->height, dim3(WARP_SIZE, BLOCK_ROWS)), *job);
    launch(device, copy_back, cover(job->width, job->height, dim3(BLOCK_COLUMNS, BLOCK_ROWS)),
           *job);
}
