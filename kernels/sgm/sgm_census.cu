// The census of both views, and each left pixel's penalties. A block takes a 64x16 tile of one
// view through shared memory, and a thread four rows of it, whose windows overlap. The right view's
// tiles cover its whole mirrored rows.
#include "kernels/sgm/lanes.cuh"

namespace {

constexpr int TILE_COLUMNS = 64, BLOCK_ROWS = 4, THREAD_ROWS = 4;
constexpr int TILE_ROWS = BLOCK_ROWS * THREAD_ROWS, THREADS = TILE_COLUMNS * BLOCK_ROWS;
constexpr int PADDED_COLUMNS = TILE_COLUMNS + 2 * CENSUS_MAX_REACH_X;
constexpr int PADDED_ROWS = TILE_ROWS + 2 * CENSUS_MAX_REACH_Y;

__device__ bool on_paths(const SgmMatchJob &job, int x, int y) {
    return static_cast<unsigned>(x) < static_cast<unsigned>(job.width) &&
           static_cast<unsigned>(y) < static_cast<unsigned>(job.rows) &&
           (!job.views.mask || job.views.mask[pixel_index(x, job.top + y, job.width)]);
}

// `grey` points at the pixel in its tile.
__device__ void store_left(const SgmMatchJob &job, const int *grey, const uint16_t *penalties,
                           int x, int y, unsigned word) {
    const size_t plane = pixel_index(0, job.rows, job.width);
    uint2 *pixel = left_pixels(job, 0, y) + x;
#pragma unroll
    for (int axis = 0; axis < MAX_AXES; axis++, pixel += plane) {
        const int offset = axis_dy(axis) * PADDED_COLUMNS + axis_dx(axis);
        if (axis < axis_count(&job.params))
            *pixel = make_uint2(word, penalties[abs(grey[-offset] - *grey)] +
                                          0x10000u * penalties[abs(grey[offset] - *grey)]);
    }
}

template <SgmCensus CENSUS>
__global__ void find_census(const __grid_constant__ SgmMatchJob job) {
    static_assert(2 * THREADS == GREY_OFF_PATHS + 1, "a thread per grey step");
    __shared__ float tile[PADDED_ROWS * PADDED_COLUMNS];
    __shared__ int greys[PADDED_ROWS * PADDED_COLUMNS];
    __shared__ uint16_t penalties[GREY_OFF_PATHS + 1];
    const bool right = blockIdx.z == 1;
    const int column = static_cast<int>(blockIdx.x) * TILE_COLUMNS,
              top = static_cast<int>(blockIdx.y) * TILE_ROWS;
    const int mirror = job.gpu.origin - job.params.min_disparity;
    const int left = right ? mirror - column - (TILE_COLUMNS - 1) : column;
    if (!right && column >= job.width)
        return;

    const int thread = static_cast<int>(threadIdx.y * TILE_COLUMNS + threadIdx.x);
#pragma unroll
    for (int i = thread; i < PADDED_ROWS * PADDED_COLUMNS; i += THREADS) {
        const int x = left + i % PADDED_COLUMNS - CENSUS_MAX_REACH_X,
                  y = top + i / PADDED_COLUMNS - CENSUS_MAX_REACH_Y;
        tile[i] =
            view_sample(&job.views, right ? job.views.right : job.views.left,
                        clamp_int(x, 0, job.width - 1), clamp_int(job.top + y, 0, job.height - 1));
        if (!right)
            greys[i] = on_paths(job, x, y) ? grey_level(tile[i]) : GREY_OFF_PATHS;
    }
    if (!right) {
        penalties[thread] = jump_penalty(&job.params, thread);
        penalties[THREADS + thread] = 0;
    }
    __syncthreads();

    const int x = left + static_cast<int>(threadIdx.x),
              first_row = static_cast<int>(threadIdx.y) * THREAD_ROWS;
    const int centre =
        (first_row + CENSUS_MAX_REACH_Y) * PADDED_COLUMNS + threadIdx.x + CENSUS_MAX_REACH_X;
    unsigned words[THREAD_ROWS];
#pragma unroll
    for (int row = 0; row < THREAD_ROWS; row++)
        words[row] = census_word(CENSUS, tile + centre + row * PADDED_COLUMNS, PADDED_COLUMNS);
#pragma unroll
    for (int row = 0; row < THREAD_ROWS; row++) {
        const int y = top + first_row + row;
        if (y < job.rows && right && mirror - x < job.gpu.right_stride)
            job.gpu.right_census[pixel_index(mirror - x, y, job.gpu.right_stride)] = words[row];
        if (y < job.rows && !right && x < job.width) {
            store_left(job, greys + centre + row * PADDED_COLUMNS, penalties, x, y, words[row]);
            job.right_winners[pixel_index(x, job.top + y, job.width)] = UINT32_MAX;
        }
    }
}

} // namespace

void sgm_census_cuda(Device *device, const SgmMatchJob *job) {
    LaunchShape shape = cover(job->gpu.right_stride, job->rows, dim3(TILE_COLUMNS, TILE_ROWS));
    shape.block.y = BLOCK_ROWS;
    shape.grid.z = 2;
    const SgmCensus census = job->params.census;
    launch(device,
           census == SGM_CENSUS_5X5            ? find_census<SGM_CENSUS_5X5>
           : census == SGM_CENSUS_5X5_GRADIENT ? find_census<SGM_CENSUS_5X5_GRADIENT>
                                               : find_census<SGM_CENSUS_SYMMETRIC_9X7>,
           shape, *job);
}
