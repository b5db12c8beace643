// The census of both views, and each left pixel's penalties. A block takes a 64x16 tile of one
// view through shared memory, and a thread four rows of it, whose windows overlap. The right view's
// tiles cover its whole mirrored rows.
#include "kernels/sgm/lanes.cuh"

namespace {

constexpr int TILE_WIDTH = 64, BLOCK_HEIGHT = 4, THREAD_ROWS = 4;
constexpr int TILE_HEIGHT = BLOCK_HEIGHT * THREAD_ROWS, THREADS = TILE_WIDTH * BLOCK_HEIGHT;
constexpr int PADDED_WIDTH = TILE_WIDTH + 2 * CENSUS_MAX_REACH_X;
constexpr int PADDED_HEIGHT = TILE_HEIGHT + 2 * CENSUS_MAX_REACH_Y;

using Centre = const float *; // a pixel in the tile

__device__ bool on_paths(const SgmMatchJob &job, int x, int y) {
    return x >= 0 && x < job.width && y >= 0 && y < job.rows &&
           (!job.views.mask || job.views.mask[pixel_index(x, job.top + y, job.width)]);
}

__device__ void store_left(const SgmMatchJob &job, Centre centre, const uint16_t *penalties, int x,
                           int y, unsigned word) {
    const bool counts = on_paths(job, x, y);
    const auto penalty = [&](int dx, int dy) -> unsigned {
        const int step = abs(grey_level(centre[dy * PADDED_WIDTH + dx]) - grey_level(*centre));
        return counts && on_paths(job, x + dx, y + dy) ? penalties[step] : 0;
    };
#pragma unroll
    for (int axis = 0; axis < MAX_AXES; axis++) {
        const int dx = axis_dx(axis), dy = axis_dy(axis);
        if (axis < axis_count(&job.params))
            left_pixels(job, axis, y)[x] =
                make_uint2(word, penalty(-dx, -dy) | penalty(dx, dy) << 16);
    }
}

template <SgmCensus CENSUS>
__global__ void census_kernel(const __grid_constant__ SgmMatchJob job) {
    static_assert(THREADS == UINT8_MAX + 1, "a thread per grey step");
    __shared__ float tile[PADDED_HEIGHT * PADDED_WIDTH];
    __shared__ uint16_t penalties[UINT8_MAX + 1];
    const bool right = blockIdx.z == 1;
    const int column = static_cast<int>(blockIdx.x) * TILE_WIDTH,
              top = static_cast<int>(blockIdx.y) * TILE_HEIGHT;
    const int mirror = job.gpu.origin - job.params.min_disparity;
    const int left = right ? mirror - column - (TILE_WIDTH - 1) : column;
    if (!right && column >= job.width)
        return;

    const int thread = static_cast<int>(threadIdx.y * TILE_WIDTH + threadIdx.x);
#pragma unroll
    for (int i = thread; i < PADDED_HEIGHT * PADDED_WIDTH; i += THREADS) {
        const int x = clamp_int(left + i % PADDED_WIDTH - CENSUS_MAX_REACH_X, 0, job.width - 1);
        const int y =
            clamp_int(job.top + top + i / PADDED_WIDTH - CENSUS_MAX_REACH_Y, 0, job.height - 1);
        tile[i] = view_sample(&job.views, right ? job.views.right : job.views.left, x, y);
    }
    if (!right)
        penalties[thread] = jump_penalty(&job.params, thread);
    __syncthreads();

    const int x = left + static_cast<int>(threadIdx.x),
              first_row = static_cast<int>(threadIdx.y) * THREAD_ROWS;
    const Centre centre =
        tile + (first_row + CENSUS_MAX_REACH_Y) * PADDED_WIDTH + threadIdx.x + CENSUS_MAX_REACH_X;
    unsigned words[THREAD_ROWS];
#pragma unroll
    for (int row = 0; row < THREAD_ROWS; row++)
        words[row] = census_word(CENSUS, centre + row * PADDED_WIDTH, PADDED_WIDTH);
#pragma unroll
    for (int row = 0; row < THREAD_ROWS; row++) {
        const int y = top + first_row + row;
        if (y < job.rows && right && mirror - x < job.gpu.right_stride)
            job.gpu.right_census[pixel_index(mirror - x, y, job.gpu.right_stride)] = words[row];
        if (y < job.rows && !right && x < job.width) {
            store_left(job, centre + row * PADDED_WIDTH, penalties, x, y, words[row]);
            job.right_winners[pixel_index(x, job.top + y, job.width)] = UINT32_MAX;
        }
    }
}

} // namespace

void sgm_census_cuda(Device *device, const SgmMatchJob *job) {
    LaunchShape shape = cover(job->gpu.right_stride, job->rows, dim3(TILE_WIDTH, TILE_HEIGHT));
    shape.block.y = BLOCK_HEIGHT;
    shape.grid.z = 2;
    const SgmCensus census = job->params.census;
    launch(device,
           census == SGM_CENSUS_5X5            ? census_kernel<SGM_CENSUS_5X5>
           : census == SGM_CENSUS_5X5_GRADIENT ? census_kernel<SGM_CENSUS_5X5_GRADIENT>
                                               : census_kernel<SGM_CENSUS_SYMMETRIC_9X7>,
           shape, *job);
}
