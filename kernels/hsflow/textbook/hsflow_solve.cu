// Jacobi iterations in registers. A block holds one tile for a whole pass, and each thread a patch
// of it, 4 pixels wide: the increment and the five terms of each pixel's step. Per iteration, the
// patches trade their side columns by shuffles and their top and bottom rows through shared memory.
// Pixels beyond the level have an all-zero step, so they stay zero and the loop needs no edge case.
#include "kernels/device/launch.cuh"
#include "kernels/hsflow/textbook/hsflow_tiling.h"

namespace {

constexpr int PATCH_WIDTH = HSFLOW_PATCH_WIDTH, MAX_THREADS = HSFLOW_MAX_THREADS;
constexpr int COMPONENTS = 2; // u and v

struct __align__(16) PatchRow {
    float at[PATCH_WIDTH];
};

template <int ROWS>
struct Patch {
    PatchRow increment[COMPONENTS][ROWS];
    HsflowStep steps[ROWS][PATCH_WIDTH];
};

// The patches' outer rows, by thread. Zeros stand before the first line of patches and after the
// last.
struct Edges {
    PatchRow top[COMPONENTS][MAX_THREADS + WARP_SIZE];
    PatchRow bottom[COMPONENTS][WARP_SIZE + MAX_THREADS];
};

// For the first line of threads.
__device__ __forceinline__ void clear_ends(Edges &edges) {
    for (int c = 0; c < COMPONENTS; c++) {
        edges.top[c][blockDim.x * blockDim.y + threadIdx.x] = {};
        edges.bottom[c][threadIdx.x] = {};
    }
}

// Leaves the rows from `present` on as they are. An int holds any pixel's index, and makes an
// address in one instruction.
template <int ROWS>
__device__ __forceinline__ void load_rows(const float *plane, int start, int stride, int present,
                                          PatchRow (&rows)[ROWS]) {
#pragma unroll
    for (int y = 0; y < ROWS; y++)
        if (y < present)
            rows[y] = *reinterpret_cast<const PatchRow *>(&plane[start + y * stride]);
}

template <int ROWS>
__device__ __forceinline__ void load_patch(const HsflowPass &pass, int left, int top,
                                           Patch<ROWS> &patch) {
    const int width = pass.columns.size, height = pass.rows.size, stride = hsflow_stride(width);
    const int present = left < width ? height - top : 0;
    const int start = top * stride + left;
    patch = {};
    PatchRow xs[ROWS] = {}, ys[ROWS] = {}, ts[ROWS] = {};
    load_rows(pass.constraints.x, start, stride, present, xs);
    load_rows(pass.constraints.y, start, stride, present, ys);
    load_rows(pass.constraints.t, start, stride, present, ts);
    if (pass.source.u) {
        load_rows(pass.source.u, start, stride, present, patch.increment[0]);
        load_rows(pass.source.v, start, stride, present, patch.increment[1]);
    }
#pragma unroll
    for (int x = 0; x < PATCH_WIDTH; x++) {
        const int beside = hsflow_neighbours(left + x, width);
        const float inner = left + x < width ? hsflow_mean_weight(beside + 2) : 0;
        const float outer = left + x < width ? hsflow_mean_weight(beside + (height > 1)) : 0;
#pragma unroll
        for (int y = 0; y < ROWS; y++) {
            const bool inner_row = hsflow_neighbours(top + y, height) == 2;
            const float weight = inner_row ? inner : top + y < height ? outer : 0;
            patch.steps[y][x] = hsflow_step({xs[y].at[x], ys[y].at[x], ts[y].at[x]}, weight);
        }
    }
}

// The same for a patch that has neighbours all round, after the first pass: a third of the
// instructions, which would otherwise cost as much as four iterations.
template <int ROWS>
__device__ __forceinline__ void load_inner_patch(const HsflowPass &pass, int left, int top,
                                                 Patch<ROWS> &patch) {
    const int stride = hsflow_stride(pass.columns.size), start = top * stride + left;
    PatchRow xs[ROWS], ys[ROWS], ts[ROWS];
    load_rows(pass.constraints.x, start, stride, ROWS, xs);
    load_rows(pass.constraints.y, start, stride, ROWS, ys);
    load_rows(pass.constraints.t, start, stride, ROWS, ts);
    load_rows(pass.source.u, start, stride, ROWS, patch.increment[0]);
    load_rows(pass.source.v, start, stride, ROWS, patch.increment[1]);
#pragma unroll
    for (int y = 0; y < ROWS; y++)
        for (int x = 0; x < PATCH_WIDTH; x++)
            patch.steps[y][x] =
                hsflow_step({xs[y].at[x], ys[y].at[x], ts[y].at[x]}, hsflow_mean_weight(4));
}

// A sum is two diagonal pairs. The pair below and right of one pixel is the pair above and left of
// another, so the compiler adds each just once.
__device__ __forceinline__ PatchRow neighbour_sums(const PatchRow &above, const PatchRow &row,
                                                   const PatchRow &below) {
    constexpr int LAST = PATCH_WIDTH - 1;
    const float left = __shfl_up_sync(ALL_LANES, row.at[LAST], 1);
    const float right = __shfl_down_sync(ALL_LANES, row.at[0], 1);
    // At the tile's sides those belong to other pixels. Multiplying by 0 costs no instruction.
    const float has_left = threadIdx.x > 0 ? 1 : 0;
    const float has_right = threadIdx.x < blockDim.x - 1 ? 1 : 0;
    PatchRow sums;
#pragma unroll
    for (int x = 0; x < PATCH_WIDTH; x++) {
        const float upper =
            x == 0 ? mul_add(has_left, left, above.at[x]) : row.at[x - 1] + above.at[x];
        const float lower =
            x == LAST ? mul_add(has_right, right, below.at[x]) : below.at[x] + row.at[x + 1];
        sums.at[x] = upper + lower;
    }
    return sums;
}

// `old` is the increment before this iteration, with a neighbour's row at either end.
template <int ROWS>
__device__ __forceinline__ void update_row(const PatchRow (&old)[COMPONENTS][ROWS + 2], int y,
                                           Patch<ROWS> &patch) {
    const PatchRow sums_u = neighbour_sums(old[0][y], old[0][y + 1], old[0][y + 2]);
    const PatchRow sums_v = neighbour_sums(old[1][y], old[1][y + 1], old[1][y + 2]);
#pragma unroll
    for (int x = 0; x < PATCH_WIDTH; x++) {
        const FlowVector next = hsflow_apply_step(patch.steps[y][x], sums_u.at[x], sums_v.at[x]);
        patch.increment[0][y].at[x] = next.u;
        patch.increment[1][y].at[x] = next.v;
    }
}

// The inner rows need nothing from shared memory, so they go first: half of them while the edges
// are being stored, and half while the neighbours' are being loaded.
template <int ROWS>
__device__ __forceinline__ void iterate(Patch<ROWS> &patch, Edges &edges) {
    const unsigned thread = threadIdx.y * blockDim.x + threadIdx.x;
    PatchRow old[COMPONENTS][ROWS + 2];
#pragma unroll
    for (int c = 0; c < COMPONENTS; c++) {
#pragma unroll
        for (int y = 0; y < ROWS; y++)
            old[c][y + 1] = patch.increment[c][y];
        edges.top[c][thread] = patch.increment[c][0];
        edges.bottom[c][blockDim.x + thread] = patch.increment[c][ROWS - 1];
    }
#pragma unroll
    for (int y = 1; y < ROWS / 2; y++)
        update_row(old, y, patch);
    __syncthreads();
#pragma unroll
    for (int c = 0; c < COMPONENTS; c++) {
        old[c][0] = edges.bottom[c][thread];
        old[c][ROWS + 1] = edges.top[c][blockDim.x + thread];
    }
#pragma unroll
    for (int y = ROWS / 2; y < ROWS; y++)
        update_row(old, y, patch);
    update_row(old, 0, patch);
}

template <int ROWS>
__device__ __forceinline__ void store_patch(const HsflowPass &pass, HsflowSpan rows, int left,
                                            int top, const Patch<ROWS> &patch) {
    const int width = pass.columns.size;
    const int begin = rows.keep_begin - top, end = rows.keep_end - top;
    const PatchRow(&us)[ROWS] = patch.increment[0], (&vs)[ROWS] = patch.increment[1];
    if (pass.flow) {
#pragma unroll
        for (int y = 0; y < ROWS; y++) {
            FlowVector *flow = pass.flow + pixel_index(left, top + y, width);
            for (int x = 0; x < PATCH_WIDTH; x++)
                if (y >= begin && y < end && left + x < width)
                    flow[x] = flow_sum(flow[x], {us[y].at[x], vs[y].at[x]});
        }
        return;
    }
#pragma unroll
    for (int y = 0; y < ROWS; y++) {
        const int index = (top + y) * hsflow_stride(width) + left;
        if (y >= begin && y < end) {
            *reinterpret_cast<PatchRow *>(pass.target.u + index) = us[y];
            *reinterpret_cast<PatchRow *>(pass.target.v + index) = vs[y];
        }
    }
}

struct TileOrder {
    bool upwards;
    int look_ahead; // tiles that the GPU holds at once
};

__device__ __forceinline__ HsflowSpan rows_of(const HsflowPass &pass, TileOrder order, int line) {
    return hsflow_span(pass.rows, order.upwards ? static_cast<int>(gridDim.y) - 1 - line : line);
}

// With so few threads on a multiprocessor, little hides a tile's loads. Asking for a later tile now
// at least lets them find it in the L2 cache. A thread asks for one line of each plane.
__device__ __forceinline__ void prefetch_later_tile(const HsflowPass &pass, TileOrder order) {
    constexpr int LINE_FLOATS = 32;
    const unsigned tile = blockIdx.y * gridDim.x + blockIdx.x + order.look_ahead;
    if (tile >= gridDim.x * gridDim.y)
        return;
    const int left = hsflow_span(pass.columns, tile % gridDim.x).origin;
    const int top = rows_of(pass, order, tile / gridDim.x).origin;
    const int thread = threadIdx.y * blockDim.x + threadIdx.x;
    const int across = pass.columns.tile_size / LINE_FLOATS;
    const int x = left + thread % across * LINE_FLOATS, row = thread / across;
    if (x >= pass.columns.size || row >= min(pass.rows.tile_size, pass.rows.size - top))
        return;
    const int index = (top + row) * hsflow_stride(pass.columns.size) + x;
    const float *planes[] = {pass.constraints.x, pass.constraints.y, pass.constraints.t,
                             pass.source.u, pass.source.v};
    for (const float *plane : planes)
        if (plane)
            prefetch_to_l2(plane + index);
}

template <int ROWS>
__global__ void __launch_bounds__(MAX_THREADS, 1)
    solve(const HsflowPass pass, const TileOrder order) {
    // Iterations take turns with the two, so one barrier each is enough.
    __shared__ Edges edges[2];
    const HsflowSpan columns = hsflow_span(pass.columns, static_cast<int>(blockIdx.x));
    const HsflowSpan rows = rows_of(pass, order, static_cast<int>(blockIdx.y));
    const int left = columns.origin + static_cast<int>(threadIdx.x) * PATCH_WIDTH;
    const int top = rows.origin + static_cast<int>(threadIdx.y) * ROWS;

    Patch<ROWS> patch;
    await_earlier_kernels();
    const bool inner = left > 0 && left + PATCH_WIDTH < pass.columns.size && top > 0 &&
                       top + ROWS < pass.rows.size;
    if (__all_sync(ALL_LANES, inner) && pass.source.u)
        load_inner_patch(pass, left, top, patch);
    else
        load_patch(pass, left, top, patch);
    prefetch_later_tile(pass, order);
    if (threadIdx.y == 0)
        for (Edges &turn : edges)
            clear_ends(turn);
#pragma unroll 1
    for (int iteration = 0; iteration < pass.iterations; iteration++)
        iterate(patch, edges[iteration & 1]);
    if (left >= columns.keep_begin && left < columns.keep_end)
        store_patch(pass, rows, left, top, patch);
}

} // namespace

void hsflow_solve_tiled(Device *device, const HsflowSolveJob *job, HsflowTiling tiling) {
    const auto kernel = tiling.patch_rows == 2   ? solve<2>
                        : tiling.patch_rows == 4 ? solve<4>
                                                 : solve<7>;
    const HsflowAxis columns = hsflow_tiling_columns(tiling, job->width);
    const HsflowAxis rows = hsflow_tiling_rows(tiling, job->height);
    const LaunchShape shape = {dim3(hsflow_tile_count(columns), hsflow_tile_count(rows)),
                               dim3(tiling.lanes, tiling.lines)};
    const int passes = divide_up(job->iterations, tiling.pass_iterations);
    const int look_ahead =
        cuda_device(device)->multiprocessors * hsflow_resident_blocks(tiling.lanes, tiling.lines);
    // Each pass starts where the last one ended, on rows that are still in the L2 cache.
    for (int index = 0; index < passes; index++)
        launch_early(device, kernel, shape, hsflow_pass(job, columns, rows, index, passes),
                     TileOrder{index % 2 == 1, look_ahead});
}

void hsflow_solve_cuda(Device *device, const HsflowSolveJob *job) {
    hsflow_solve_tiled(device, job,
                       hsflow_choose_tiling(job->width, job->height, job->iterations,
                                            cuda_device(device)->multiprocessors));
}
