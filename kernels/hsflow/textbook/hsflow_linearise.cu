// A block warps its tile and a rim around it into shared memory, then differentiates there.
#include "kernels/device/launch.cuh"
#include "kernels/hsflow/textbook/textbook_stages.h"

namespace {

constexpr int TILE_COLUMNS = 32, TILE_ROWS = 16, RIM = HSFLOW_DERIVATIVE_RADIUS;
constexpr int BLOCK_ROWS = 8, THREADS = TILE_COLUMNS * BLOCK_ROWS;
constexpr int WARPED_COLUMNS = TILE_COLUMNS + 2 * RIM, WARPED_ROWS = TILE_ROWS + 2 * RIM;

struct WarpedTile {
    float mean[WARPED_ROWS][WARPED_COLUMNS];
    float change[WARPED_ROWS][WARPED_COLUMNS];
    float visibility[WARPED_ROWS][WARPED_COLUMNS];
};

__device__ void warp_tile(const HsflowLineariseJob &job, int left, int top, WarpedTile &tile) {
    const int thread = static_cast<int>(threadIdx.y * TILE_COLUMNS + threadIdx.x);
#pragma unroll
    for (int first = 0; first < WARPED_COLUMNS * WARPED_ROWS; first += THREADS) {
        const int column = (first + thread) % WARPED_COLUMNS,
                  row = (first + thread) / WARPED_COLUMNS;
        if (row >= WARPED_ROWS)
            break;
        const int x = clamp_int(left + column - RIM, 0, job.width - 1);
        const int y = clamp_int(top + row - RIM, 0, job.height - 1);
        const FlowVector flow = job.flow[pixel_index(x, y, job.width)];
        const float earlier = job.earlier[pixel_index(x, y, job.width)];
        const float later = hsflow_warp(job.later, job.width, job.height, x, y, flow);
        tile.mean[row][column] = 0.5f * (earlier + later);
        tile.change[row][column] = later - earlier;
        tile.visibility[row][column] = hsflow_visibility(job.width, job.height, x, y, flow);
    }
}

__device__ HsflowConstraint constraint_at(const WarpedTile &tile, int x, int y, float alpha) {
    const auto &mean = tile.mean;
    return hsflow_constraint(
        hsflow_derivative(mean[y][x - 2], mean[y][x - 1], mean[y][x + 1], mean[y][x + 2]),
        hsflow_derivative(mean[y - 2][x], mean[y - 1][x], mean[y + 1][x], mean[y + 2][x]),
        tile.change[y][x], tile.visibility[y][x], alpha);
}

__global__ void __launch_bounds__(THREADS) linearise(const HsflowLineariseJob job) {
    __shared__ WarpedTile tile;
    const int left = static_cast<int>(blockIdx.x) * TILE_COLUMNS;
    const int top = static_cast<int>(blockIdx.y) * TILE_ROWS;
    await_earlier_kernels();
    warp_tile(job, left, top, tile);
    __syncthreads();

    const int x = thread_x(), stride = hsflow_stride(job.width);
    const int bottom = min_int(top + TILE_ROWS, job.height);
    for (int y = top + static_cast<int>(threadIdx.y); x < stride && y < bottom; y += BLOCK_ROWS) {
        const HsflowConstraint constraint =
            x < job.width ? constraint_at(tile, x - left + RIM, y - top + RIM, job.alpha)
                          : HsflowConstraint{};
        const size_t index = pixel_index(x, y, stride);
        job.constraints.x[index] = constraint.x;
        job.constraints.y[index] = constraint.y;
        job.constraints.t[index] = constraint.t;
    }
}

} // namespace

void hsflow_linearise_cuda(Device *device, const HsflowLineariseJob *job) {
    const dim3 grid(divide_up(job->width, TILE_COLUMNS), divide_up(job->height, TILE_ROWS));
    launch_early(device, linearise, {grid, dim3(TILE_COLUMNS, BLOCK_ROWS)}, *job);
}
