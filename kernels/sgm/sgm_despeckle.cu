// Removes small regions by union-find: within 32x16 tiles in shared memory, then across their
// edges. Only the regions' sizes reach the result, so the order of the atomics does not.
#include "kernels/device/launch.cuh"
#include "kernels/sgm/filter_math.h"

namespace {

constexpr int TILE_COLUMNS = WARP_SIZE, TILE_ROWS = 16;

// A pixel holds its parent's index, which is lower than its own; a root holds its own.
__device__ unsigned find_root(unsigned *parents, unsigned pixel) {
    for (unsigned parent; (parent = atomicMin(&parents[pixel], pixel)) != pixel;)
        pixel = parent;
    return pixel;
}

__device__ void unite(unsigned *parents, unsigned a, unsigned b) {
    for (;;) {
        a = find_root(parents, a);
        b = find_root(parents, b);
        if (a == b)
            return;
        const unsigned high = max(a, b), low = min(a, b);
        a = atomicMin(&parents[high], low); // if `high` had found a parent, join that instead
        b = low;
        if (a == high)
            return;
    }
}

__device__ unsigned *sizes_of(const SgmFilterJob &job) {
    return reinterpret_cast<unsigned *>(job.spare);
}

// Whether two neighbouring pairs of pixels form a ring, in which the second link is needless.
__device__ bool closes_ring(const float *pixel, ptrdiff_t across, ptrdiff_t along, float step) {
    return same_region(pixel[0], pixel[-along], step) &&
           same_region(pixel[-along], pixel[-along - across], step) &&
           same_region(pixel[-across], pixel[-along - across], step);
}

// Leaves each pixel pointing at its tile's root, and a root with its size within the tile.
__global__ void label_tiles(const __grid_constant__ SgmFilterJob job) {
    __shared__ float values[TILE_ROWS * TILE_COLUMNS];
    __shared__ unsigned parents[TILE_ROWS * TILE_COLUMNS], sizes[TILE_ROWS * TILE_COLUMNS];
    const int x = thread_x(), y = thread_y();
    const unsigned lane = threadIdx.x, own = threadIdx.y * TILE_COLUMNS + lane;
    const bool inside = x < job.width && y < job.height;
    const float value = inside ? job.disparity[pixel_index(x, y, job.width)] : SGM_UNKNOWN;
    const float step = job.params.speckle_step;

    const float before = __shfl_up_sync(ALL_LANES, value, 1);
    const unsigned heads = __ballot_sync(ALL_LANES, lane == 0 || !same_region(value, before, step));
    const unsigned from_head = __clz(static_cast<int>(heads << (WARP_SIZE - 1 - lane)));
    values[own] = value;
    parents[own] = own - from_head;
    sizes[own] = 0;
    __syncthreads();
    if (threadIdx.y > 0 && same_region(value, values[own - TILE_COLUMNS], step) &&
        !(lane > 0 && closes_ring(values + own, TILE_COLUMNS, 1, step)))
        unite(parents, own, own - TILE_COLUMNS);
    __syncthreads();

    unsigned root = own;
    while (parents[root] != root)
        root = parents[root];
    if (lane == WARP_SIZE - 1 || (heads >> (lane + 1) & 1) != 0)
        atomicAdd(&sizes[root], from_head + 1);
    __syncthreads();
    if (!inside)
        return;
    const size_t index = pixel_index(x, y, job.width);
    job.right_winners[index] = pixel_index(x - lane + root % TILE_COLUMNS,
                                           y - threadIdx.y + root / TILE_COLUMNS, job.width);
    sizes_of(job)[index] = sizes[own];
}

// Regions that are large enough within their tiles need not be joined to each other, which keeps
// the trees small.
__device__ void join_across_edge(const SgmFilterJob &job, size_t index, ptrdiff_t across,
                                 ptrdiff_t along, bool first) {
    const float *pixel = job.disparity + index, step = job.params.speckle_step;
    if (!same_region(pixel[0], pixel[-across], step) ||
        (!first && closes_ring(pixel, across, along, step)))
        return;
    const auto large = [&](size_t at) {
        const unsigned size = sizes_of(job)[at];
        return (size > 0 ? size : sizes_of(job)[job.right_winners[at]]) >=
               static_cast<unsigned>(job.params.speckle_size);
    };
    if (!large(index) || !large(index - across))
        unite(job.right_winners, index, index - across);
}

// A warp takes a tile's top edge, and another its left edge.
__global__ void join_tiles(const __grid_constant__ SgmFilterJob job) {
    const int lane = static_cast<int>(threadIdx.x);
    const bool top_edge = threadIdx.y == 0;
    const int x = static_cast<int>(blockIdx.x) * TILE_COLUMNS + (top_edge ? lane : 0);
    const int y = static_cast<int>(blockIdx.y) * TILE_ROWS + (top_edge ? 0 : lane);
    if (x < job.width && y < job.height && (top_edge ? y > 0 : x > 0 && lane < TILE_ROWS))
        join_across_edge(job, pixel_index(x, y, job.width), top_edge ? job.width : 1,
                         top_edge ? 1 : job.width, lane == 0);
}

__device__ unsigned settled_root(const SgmFilterJob &job, unsigned pixel) {
    while (job.right_winners[pixel] != pixel)
        pixel = job.right_winners[pixel];
    return pixel;
}

__global__ void sum_sizes(const __grid_constant__ SgmFilterJob job) {
    const int x = thread_x(), y = thread_y();
    if (x >= job.width || y >= job.height)
        return;
    const size_t index = pixel_index(x, y, job.width);
    if (job.right_winners[index] != index && sizes_of(job)[index] > 0)
        atomicAdd(&sizes_of(job)[settled_root(job, index)], sizes_of(job)[index]);
}

__global__ void remove_small(const __grid_constant__ SgmFilterJob job) {
    const int x = thread_x(), y = thread_y();
    if (x >= job.width || y >= job.height)
        return;
    const size_t index = pixel_index(x, y, job.width);
    if (sizes_of(job)[settled_root(job, index)] < static_cast<unsigned>(job.params.speckle_size))
        forget_pixel(&job, index);
}

} // namespace

void sgm_despeckle_cuda(Device *device, const SgmFilterJob *job) {
    const LaunchShape tiles = cover(job->width, job->height, dim3(TILE_COLUMNS, TILE_ROWS));
    launch(device, label_tiles, tiles, *job);
    launch(device, join_tiles, {tiles.grid, dim3(WARP_SIZE, 2)}, *job);
    launch(device, sum_sizes, tiles, *job);
    launch(device, remove_small, tiles, *job);
}
