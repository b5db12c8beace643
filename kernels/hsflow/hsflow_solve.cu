// Jacobi iterations in registers. A block holds one tile for a whole pass, and each thread a patch
// of it, 4 pixels wide: the increment and the five terms of each pixel's step. Per iteration, the
// patches trade their side columns by shuffles and their top and bottom rows through shared memory.
// Pixels beyond the level have an all-zero step, so they stay zero and the loop needs no edge case.
#include "kernels/device/launch.cuh"
#include "kernels/hsflow/hsflow_tiling.h"

namespace {

constexpr int PATCH_WIDTH = HSFLOW_PATCH_WIDTH, MOST_THREADS = HSFLOW_MOST_THREADS;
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
    PatchRow top[COMPONENTS][MOST_THREADS + WARP_SIZE];
    PatchRow bottom[COMPONENTS][WARP_SIZE + MOST_THREADS];
};

// Leaves the rows from `present` on as they are.
template <int ROWS>
__device__ __forceinline__ void load_rows(const float *plane, size_t start, int stride, int present,
                                          PatchRow (&rows)[ROWS]) {
#pragma unroll
    for (int y = 0; y < ROWS; y++) {
        if (y < present) {
            const float4 row = __ldg(reinterpret_cast<const float4 *>(plane + start + y * stride));
            rows[y] = {{row.x, row.y, row.z, row.w}};
        }
    }
}

template <int ROWS>
__device__ __forceinline__ void load_patch(const HsflowPass &pass, int left, int top,
                                           Patch<ROWS> &patch) {
    const int width = pass.columns.size, height = pass.rows.size, stride = hsflow_stride(width);
    const int present = left < width ? height - top : 0;
    const size_t start = pixel_index(left, top, stride);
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

// The sums over the neighbours of one component, row by row from the top. A sum is two diagonal
// pairs, and the pair below and right of one pixel is the pair above and left of another.
struct NeighbourSums {
    float has_left, has_right; // 0 at the tile's sides, where a shuffle brings nothing new
    int lanes;
    PatchRow above_left;

    __device__ __forceinline__ float left_pair(const PatchRow &above, const PatchRow &row) const {
        const float left = __shfl_up_sync(ALL_LANES, row.at[PATCH_WIDTH - 1], 1, lanes);
        return mul_add(has_left, left, above.at[0]);
    }

    __device__ __forceinline__ void start(const PatchRow &above, const PatchRow &row) {
        above_left.at[0] = left_pair(above, row);
#pragma unroll
        for (int x = 1; x < PATCH_WIDTH; x++)
            above_left.at[x] = row.at[x - 1] + above.at[x];
    }

    __device__ __forceinline__ PatchRow next(const PatchRow &row, const PatchRow &below,
                                             bool last) {
        const float right = __shfl_down_sync(ALL_LANES, row.at[0], 1, lanes);
        PatchRow sums;
#pragma unroll
        for (int x = PATCH_WIDTH - 1; x >= 0; x--) {
            const bool outer = x == PATCH_WIDTH - 1;
            const float pair =
                outer ? mul_add(has_right, right, below.at[x]) : row.at[x + 1] + below.at[x];
            sums.at[x] = above_left.at[x] + pair;
            if (!outer)
                above_left.at[x + 1] = pair;
        }
        if (!last)
            above_left.at[0] = left_pair(row, below);
        return sums;
    }
};

template <int ROWS>
__device__ __forceinline__ void iterate(Patch<ROWS> &patch, Edges &edges) {
    const int lanes = static_cast<int>(blockDim.x), lane = static_cast<int>(threadIdx.x);
    const int thread = static_cast<int>(threadIdx.y) * lanes + lane;
#pragma unroll
    for (int c = 0; c < COMPONENTS; c++) {
        edges.top[c][thread] = patch.increment[c][0];
        edges.bottom[c][lanes + thread] = patch.increment[c][ROWS - 1];
    }
    __syncthreads();

    NeighbourSums neighbours[COMPONENTS];
#pragma unroll
    for (int c = 0; c < COMPONENTS; c++) {
        const PatchRow above = edges.bottom[c][thread];
        neighbours[c] = {lane > 0 ? 1.0f : 0.0f, lane < lanes - 1 ? 1.0f : 0.0f, lanes, {}};
        neighbours[c].start(above, patch.increment[c][0]);
    }
#pragma unroll
    for (int y = 0; y < ROWS; y++) {
        PatchRow sums[COMPONENTS];
#pragma unroll
        for (int c = 0; c < COMPONENTS; c++) {
            const bool last = y == ROWS - 1;
            const PatchRow below = last ? edges.top[c][lanes + thread] : patch.increment[c][y + 1];
            sums[c] = neighbours[c].next(patch.increment[c][y], below, last);
        }
#pragma unroll
        for (int x = 0; x < PATCH_WIDTH; x++) {
            const FlowVector next =
                hsflow_apply_step(patch.steps[y][x], sums[0].at[x], sums[1].at[x]);
            patch.increment[0][y].at[x] = next.u;
            patch.increment[1][y].at[x] = next.v;
        }
    }
}

template <int ROWS>
__device__ __forceinline__ void store_patch(const HsflowPass &pass, HsflowSpan rows, int left,
                                            int top, const Patch<ROWS> &patch) {
    const int width = pass.columns.size;
#pragma unroll
    for (int y = 0; y < ROWS; y++) {
        if (top + y < rows.keep_begin || top + y >= rows.keep_end)
            continue;
        const PatchRow &u = patch.increment[0][y], &v = patch.increment[1][y];
        if (pass.flow) {
            FlowVector *flow = pass.flow + pixel_index(left, top + y, width);
#pragma unroll
            for (int x = 0; x < PATCH_WIDTH; x++)
                if (left + x < width)
                    flow[x] = {flow[x].u + u.at[x], flow[x].v + v.at[x]};
        } else {
            const size_t index = pixel_index(left, top + y, hsflow_stride(width));
            *reinterpret_cast<PatchRow *>(pass.target.u + index) = u;
            *reinterpret_cast<PatchRow *>(pass.target.v + index) = v;
        }
    }
}

template <int ROWS>
__global__ void __launch_bounds__(MOST_THREADS, 1) solve_kernel(const HsflowPass pass) {
    // Iterations take turns with the two, so one barrier each is enough.
    __shared__ Edges edges[2];
    const HsflowSpan columns = hsflow_span(pass.columns, static_cast<int>(blockIdx.x));
    const HsflowSpan rows = hsflow_span(pass.rows, static_cast<int>(blockIdx.y));
    const int left = columns.origin + static_cast<int>(threadIdx.x) * PATCH_WIDTH;
    const int top = rows.origin + static_cast<int>(threadIdx.y) * ROWS;

    Patch<ROWS> patch = {};
    load_patch(pass, left, top, patch);
    if (threadIdx.y == 0) {
        for (Edges &turn : edges) {
            for (int c = 0; c < COMPONENTS; c++) {
                turn.top[c][blockDim.x * blockDim.y + threadIdx.x] = {};
                turn.bottom[c][threadIdx.x] = {};
            }
        }
    }
#pragma unroll 1
    for (int iteration = 0; iteration < pass.iterations; iteration++)
        iterate(patch, edges[iteration & 1]);
    if (left >= columns.keep_begin && left < columns.keep_end)
        store_patch(pass, rows, left, top, patch);
}

} // namespace

void hsflow_solve_tiled(Device *device, const HsflowSolveJob *job, HsflowTiling tiling) {
    const auto kernel = tiling.patch_rows == 2   ? solve_kernel<2>
                        : tiling.patch_rows == 4 ? solve_kernel<4>
                                                 : solve_kernel<6>;
    const HsflowAxis columns = hsflow_tiling_columns(tiling, job->width);
    const HsflowAxis rows = hsflow_tiling_rows(tiling, job->height);
    const LaunchShape shape = {dim3(hsflow_tile_count(columns), hsflow_tile_count(rows)),
                               dim3(tiling.lanes, tiling.lines)};
    const int passes = divide_up(job->iterations, tiling.pass_iterations);
    for (int index = 0; index < passes; index++)
        launch(device, kernel, shape, hsflow_pass(job, columns, rows, index, passes));
}

void hsflow_solve_cuda(Device *device, const HsflowSolveJob *job) {
    hsflow_solve_tiled(device, job,
                       hsflow_choose_tiling(job->width, job->height, job->iterations,
                                            cuda_device(device)->multiprocessors));
}
