// Sweeps in registers. A block holds a tile 64 pixels wide for a whole pass, each warp ROWS rows of
// it, and each thread two columns of those, so that in every row just one of its pixels is due.
// Side neighbours come by shuffle, and the warps' outer rows through shared memory. Pixels beyond
// the level are all zero and stay so.
#include "kernels/device/launch.cuh"
#include "kernels/hsflow/robust/relax_math.h"

namespace {

constexpr int TILE_COLUMNS = 2 * WARP_SIZE, ROWS = 4, MAX_WARPS = 16;
constexpr int HALO = 10; // five sweeps a pass
static_assert(ROWS % 2 == 0, "every patch starts on an even pixel");

struct Patch {
    FlowVector flows[ROWS][2];
    RelaxTerms terms[ROWS][2];
    float side_links[ROWS][3];     // before, between and after the columns
    float down_links[ROWS + 1][2]; // from the row above on

    __device__ __forceinline__ Around links(int y, int x) const {
        return {side_links[y][x], side_links[y][x + 1], down_links[y][x], down_links[y + 1][x]};
    }
};

// Of the pixels that are not due, by warp. Zeros stand before the first warp and after the last.
struct Edges {
    FlowVector top[MAX_WARPS + 1][WARP_SIZE], bottom[1 + MAX_WARPS][WARP_SIZE];
};

template <typename Sample>
__device__ __forceinline__ Sample sample_or_zero(const Sample *plane, int x, int y, int width,
                                                 int height) {
    return x >= 0 && x < width && y >= 0 && y < height ? plane[y * width + x] : Sample{};
}

__device__ __forceinline__ void load_patch(const RelaxPass &pass, int left, int top, Patch &patch) {
    const int width = pass.columns.size, height = pass.rows.size;
    const auto load = [&](const auto *plane, int y, int x) {
        return sample_or_zero(plane, left + x, top + y, width, height);
    };
    const HsflowConstraints &planes = pass.system.constraints;
    HsflowConstraint constraints[ROWS][2];
#pragma unroll
    for (int i = 0; i < 2 * (ROWS + 1); i++)
        patch.down_links[i / 2][i % 2] = load(pass.system.down_links, i / 2 - 1, i % 2);
#pragma unroll
    for (int i = 0; i < 3 * ROWS; i++)
        patch.side_links[i / 3][i % 3] = load(pass.system.right_links, i / 3, i % 3 - 1);
#pragma unroll
    for (int i = 0; i < 2 * ROWS; i++) {
        const int y = i / 2, x = i % 2;
        patch.flows[y][x] = load(pass.source, y, x);
        constraints[y][x] = {load(planes.x, y, x), load(planes.y, y, x), load(planes.t, y, x)};
    }
#pragma unroll
    for (int i = 0; i < 2 * ROWS; i++)
        patch.terms[i / 2][i % 2] =
            relax_terms(constraints[i / 2][i % 2], patch.links(i / 2, i % 2));
}

// At the tile's sides a shuffle returns the lane's own value, which only the halo sees.
__device__ __forceinline__ void update_row(Patch &patch, int y, int x, FlowVector above,
                                           FlowVector below) {
    const FlowVector beside = patch.flows[y][1 - x];
    const auto across = [&](float value) {
        return x == 0 ? __shfl_up_sync(ALL_LANES, value, 1) : __shfl_down_sync(ALL_LANES, value, 1);
    };
    const FlowVector outer = {across(beside.u), across(beside.v)};
    const FlowVector left = x == 0 ? outer : beside, right = x == 0 ? beside : outer;
    patch.flows[y][x] =
        relax_pixel(patch.terms[y][x], patch.links(y, x), patch.flows[y][x],
                    {left.u, right.u, above.u, below.u}, {left.v, right.v, above.v, below.v});
}

// The inner rows need nothing from shared memory, so they go before the barrier.
template <int PARITY>
__device__ __forceinline__ void half_sweep(Patch &patch, Edges &edges) {
    constexpr int LAST = ROWS - 1, FIRST_DUE = PARITY, LAST_DUE = 1 - PARITY;
    const unsigned lane = threadIdx.x, warp = threadIdx.y;
    edges.top[warp][lane] = patch.flows[0][1 - FIRST_DUE];
    edges.bottom[1 + warp][lane] = patch.flows[LAST][1 - LAST_DUE];
#pragma unroll
    for (int y = 1; y < LAST; y++) {
        const int x = (y + PARITY) % 2;
        update_row(patch, y, x, patch.flows[y - 1][x], patch.flows[y + 1][x]);
    }
    __syncthreads();
    update_row(patch, 0, FIRST_DUE, edges.bottom[warp][lane], patch.flows[1][FIRST_DUE]);
    update_row(patch, LAST, LAST_DUE, patch.flows[LAST - 1][LAST_DUE], edges.top[warp + 1][lane]);
}

__global__ void __launch_bounds__(MAX_WARPS *WARP_SIZE, 1) relax(const RelaxPass pass) {
    __shared__ Edges edges[2]; // one for each half, so that a half needs one barrier
    const HsflowSpan columns = hsflow_span(pass.columns, blockIdx.x),
                     rows = hsflow_span(pass.rows, blockIdx.y);
    const int left = columns.origin + 2 * threadIdx.x, top = rows.origin + ROWS * threadIdx.y;
    if (threadIdx.y == 0)
        for (Edges &half : edges)
            half.top[blockDim.y][threadIdx.x] = half.bottom[0][threadIdx.x] = {};
    await_earlier_kernels();
    Patch patch;
    load_patch(pass, left, top, patch);
#pragma unroll 1
    for (int sweep = 0; sweep < pass.sweeps; sweep++) {
        half_sweep<0>(patch, edges[0]);
        half_sweep<1>(patch, edges[1]);
    }
#pragma unroll
    for (int i = 0; i < 2 * ROWS; i++) {
        const int x = left + i % 2, y = top + i / 2;
        if (x >= columns.keep_begin && x < columns.keep_end && y >= rows.keep_begin &&
            y < rows.keep_end)
            pass.target[y * pass.columns.size + x] = patch.flows[i / 2][i % 2];
    }
}

// Low tiles finish sooner, as long as each has a multiprocessor to itself.
int choose_warps(const RelaxJob &job, int tiles_across, int multiprocessors) {
    const int whole_level = divide_up(job.height, ROWS);
    if (whole_level <= MAX_WARPS && tiles_across == 1)
        return whole_level;
    int warps = min(2 * HALO / ROWS + 3, whole_level);
    while (warps < min(MAX_WARPS, whole_level) &&
           tiles_across * hsflow_tile_count({job.height, warps * ROWS, HALO}) > multiprocessors)
        warps++;
    return warps;
}

} // namespace

void hsflow_relax_cuda(Device *device, const RelaxJob *job) {
    const HsflowAxis columns = {job->width, TILE_COLUMNS, HALO};
    const int warps =
        choose_warps(*job, hsflow_tile_count(columns), cuda_device(device)->multiprocessors);
    const HsflowAxis rows = {job->height, warps * ROWS, HALO};
    const LaunchShape shape = {dim3(hsflow_tile_count(columns), hsflow_tile_count(rows)),
                               dim3(WARP_SIZE, warps)};
    const int passes = shape.grid.x * shape.grid.y == 1 ? 1 : divide_up(job->sweeps, HALO / 2);
    for (int index = 0; index < passes; index++)
        launch_early(device, relax, shape, relax_pass(job, columns, rows, index, passes));
}
