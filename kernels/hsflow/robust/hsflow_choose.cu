// A block takes a tile, and its warps share out the candidates. A thread holds the costs of one
// column of the tile and its margin, sums them down in registers and across by shuffles, and keeps
// each row's best. The warps then compare their bests in shared memory.
#include "kernels/device/launch.cuh"
#include "kernels/hsflow/robust/choose_math.h"

namespace {

constexpr int TILE_COLUMNS = WARP_SIZE - 2 * CHOOSE_RADIUS, TILE_ROWS = 8;
constexpr int ROWS = TILE_ROWS + 2 * CHOOSE_RADIUS, MAX_WARPS = 16;

struct __align__(8) Choice {
    float cost;
    int index;
};

// window_sum() of this lane and the four after it.
__device__ __forceinline__ float sum_across(float column) {
    const float pair = column + __shfl_down_sync(ALL_LANES, column, 1);
    return (pair + __shfl_down_sync(ALL_LANES, pair, 2)) + __shfl_down_sync(ALL_LANES, column, 4);
}

__device__ __forceinline__ void try_candidates(const ChooseJob &job, int left, int top,
                                               Choice (&best)[TILE_ROWS]) {
    const int width = job.splines.width, height = job.splines.height;
    const int x = clamp_int(left + threadIdx.x - CHOOSE_RADIUS, 0, width - 1);
    const auto y_of = [&](int row) { return clamp_int(top + row - CHOOSE_RADIUS, 0, height - 1); };
    float earlier[ROWS];
#pragma unroll
    for (int row = 0; row < ROWS; row++)
        earlier[row] = job.splines.earlier[y_of(row) * width + x];
#pragma unroll 1
    for (int index = threadIdx.y; index < candidate_count(&job); index += blockDim.y) {
        const Candidate candidate = candidate_at(&job, index);
        const float handicap = candidate_handicap(candidate),
                    outside = candidate_outside_cost(&job, candidate);
        float costs[ROWS];
        const auto fill_costs = [&](bool own) {
#pragma unroll
            for (int row = 0; row < ROWS; row++)
                costs[row] =
                    pixel_cost(job.splines.later, width, height, x, y_of(row), earlier[row],
                               candidate_vector(&job, candidate, x, y_of(row)), outside, own);
        };
        if (is_own(candidate))
            fill_costs(true);
        else
            fill_costs(false);
#pragma unroll
        for (int row = 0; row < TILE_ROWS; row++) {
            const float cost = sum_across(window_sum(costs + row, 1)) + handicap;
            if (cost < best[row].cost)
                best[row] = {cost, index};
        }
    }
}

__global__ void __launch_bounds__(MAX_WARPS *WARP_SIZE)
    choose(const __grid_constant__ ChooseJob job) {
    auto *bests = dynamic_shared<Choice[TILE_ROWS][WARP_SIZE]>(); // by warp
    const int left = blockIdx.x * TILE_COLUMNS, top = blockIdx.y * TILE_ROWS, lane = threadIdx.x;
    Choice best[TILE_ROWS];
    for (Choice &choice : best)
        choice = {INFINITY, 0};
    await_earlier_kernels();
    try_candidates(job, left, top, best);
#pragma unroll
    for (int row = 0; row < TILE_ROWS; row++)
        bests[threadIdx.y][row][lane] = best[row];
    __syncthreads();

    const int x = left + lane;
    if (lane >= TILE_COLUMNS || x >= job.splines.width)
        return;
    for (int row = threadIdx.y; row < min(TILE_ROWS, job.splines.height - top); row += blockDim.y) {
        Choice winner = bests[0][row][lane];
        for (unsigned warp = 1; warp < blockDim.y; warp++) {
            const Choice rival = bests[warp][row][lane];
            if (rival.cost < winner.cost ||
                (rival.cost == winner.cost && rival.index < winner.index))
                winner = rival;
        }
        job.target[(top + row) * job.splines.width + x] =
            candidate_vector(&job, candidate_at(&job, winner.index), x, top + row);
    }
}

} // namespace

// A large level fills the GPU with one warp a tile, which repeats least work.
void hsflow_choose_cuda(Device *device, const ChooseJob *job) {
    constexpr int WARPS_TO_FILL_MULTIPROCESSOR = 24;
    const dim3 grid(divide_up(job->splines.width, TILE_COLUMNS),
                    divide_up(job->splines.height, TILE_ROWS));
    const int wanted = WARPS_TO_FILL_MULTIPROCESSOR * cuda_device(device)->multiprocessors /
                       static_cast<int>(grid.x * grid.y);
    const int turns = divide_up(candidate_count(job), clamp_int(wanted, 1, MAX_WARPS));
    const int warps = divide_up(candidate_count(job), turns);
    launch_early(device, choose,
                 {grid, dim3(WARP_SIZE, warps), sizeof(Choice) * warps * TILE_ROWS * WARP_SIZE},
                 *job);
}
