// The median of both views, and the check of one against the other: a thread per left pixel, which
// filters the right view only where it looks.
#include "kernels/device/launch.cuh"
#include "kernels/sgm/filter_math.h"
#include "kernels/shared/median_math.h"

namespace {

constexpr int BLOCK_COLUMNS = 64, BLOCK_ROWS = 4;

template <typename Read>
__device__ float filtered(const SgmFilterJob &job, int x, int y, Read read) {
    if (!job.params.median)
        return read(pixel_index(x, y, job.width));
    float window[3][3];
#pragma unroll
    for (int row = 0; row < 3; row++) {
#pragma unroll
        for (int column = 0; column < 3; column++)
            window[row][column] =
                read(pixel_index(clamp_int(x + column - 1, 0, job.width - 1),
                                 clamp_int(y + row - 1, 0, job.height - 1), job.width));
    }
    return median_of_9(window[0], window[1], window[2]);
}

__global__ void cross_check(const __grid_constant__ SgmFilterJob job) {
    const int x = thread_x(), y = thread_y();
    if (x >= job.width || y >= job.height)
        return;
    const size_t index = pixel_index(x, y, job.width);
    const float left = filtered(job, x, y, [&](size_t at) { return job.spare[at]; });
    const auto read_right = [&](size_t at) {
        return candidate_disparity(&job.params, job.right_winners[at]);
    };
    bool known = match_is_kept(&job, x, y, left);
    if (known && job.params.lr_tolerance >= 0) {
        const int whole = whole_disparity(left), right_x = x - whole;
        known = right_x < 0 || right_x >= job.width ||
                views_agree(&job.params, whole, filtered(job, right_x, y, read_right));
    }
    if (known)
        job.disparity[index] = left;
    else
        forget_pixel(&job, index);
}

} // namespace

void sgm_cross_check_cuda(Device *device, const SgmFilterJob *job) {
    launch(device, cross_check, cover(job->width, job->height, dim3(BLOCK_COLUMNS, BLOCK_ROWS)),
           *job);
}
