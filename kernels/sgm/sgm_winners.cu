// Sums the volumes and picks the winners of both views. A warp walks 32 pixels of a row, all levels
// at once. A right pixel's candidates lie one level higher at each step, so their minimum travels
// up through the lanes. At the end each lane finishes one pixel.
#include "kernels/sgm/lanes.cuh"

namespace {

constexpr int BLOCK_ROWS = 4;

// Pixels whose loads are in flight together.
template <int N>
constexpr int BATCH = N <= 4   ? 4
                      : N <= 8 ? 2
                               : 1;

// A row shared with the strip below belongs to that.
__host__ __device__ int own_rows(const SgmMatchJob &job) {
    return job.gpu.below ? job.rows - 1 : job.rows;
}

__device__ unsigned cost_or_neutral(const SgmMatchJob &job, int x, int level, unsigned cost) {
    const unsigned right_x = x - job.params.min_disparity - level;
    return right_x < static_cast<unsigned>(job.width) ? cost : neutral_cost(job.params.census);
}

// Moves each value a level up, and gives level 0 a new one.
template <int N>
__device__ void shift_up(unsigned (&values)[N], unsigned first) {
#pragma unroll
    for (int j = N - 1; j > 0; j--)
        values[j] = values[j - 1];
    values[0] = first;
}

template <int N, typename Cell>
class RowWalker {
    using Cells = LaneCells<N, Cell>;

    const SgmMatchJob &job;
    const int lane, first_x, y;
    unsigned (*candidates_by_level)[WARP_SIZE]; // shared; level d lies at [d % N][d / N]
    unsigned tags[N];                           // what turns a summed cost into a candidate
    unsigned right[N], votes[N];
    unsigned left_census, kept_pixels; // a word of the lane's pixel; a bit for each
    Winner winner = {};

    __device__ const unsigned *right_row(int x) const {
        return job.gpu.right_census +
               pixel_index(job.gpu.origin - x + lane * N, y, job.gpu.right_stride);
    }

    __device__ void cast_vote(int x, int level, unsigned vote) const {
        const int right_x = x - job.params.min_disparity - level;
        if (vote < SGM_NO_CANDIDATE && right_x >= 0 && right_x < job.width)
            atomicMin(&job.right_winners[pixel_index(right_x, job.top + y, job.width)], vote);
    }

    __device__ void pass_votes_up(int x) {
        const unsigned arriving = __shfl_sync(ALL_LANES, votes[N - 1], lane + WARP_SIZE - 1);
        if (lane == 0)
            cast_vote(x, WARP_SIZE * N, arriving);
        shift_up(votes, lane == 0 ? UINT32_MAX : arriving);
    }

    __device__ int summed_cost(unsigned level) const {
        level %= WARP_SIZE * N; // the ends of the range need no neighbours
        return static_cast<int>(candidates_by_level[level % N][level / N] >> SGM_LEVEL_BITS);
    }

    __device__ void choose(int pixel, const unsigned (&candidates)[N]) {
        unsigned best = UINT32_MAX, rival = UINT32_MAX;
        __syncwarp();
#pragma unroll
        for (int j = 0; j < N; j++) {
            best = min(best, candidates[j]);
            votes[j] = min(votes[j], candidates[j]);
            candidates_by_level[j][lane] = candidates[j];
        }
        best = warp_least(best);
        const unsigned level = best & SGM_LEVEL_MASK, distance = lane * N + 1 - level;
#pragma unroll
        for (int j = 0; j < N; j++)
            if (distance + j > 2)
                rival = min(rival, candidates[j]);
        rival = warp_least(rival);
        __syncwarp();
        if (lane == pixel)
            winner = {best, rival, summed_cost(level - 1), summed_cost(level + 1)};
    }

    template <int AXES>
    __device__ void visit(int pixel, const Cells (&cells)[AXES], unsigned new_right,
                          bool near_edge) {
        const int x = first_x + pixel;
        shift_up(right, new_right);
        pass_votes_up(x);
        const unsigned left = __shfl_sync(ALL_LANES, left_census, pixel);
        if ((kept_pixels >> pixel & 1) == 0)
            return;
        unsigned costs[N], candidates[N];
#pragma unroll
        for (int j = 0; j < N; j++)
            costs[j] = __popc(left ^ right[j]);
        if (near_edge) {
#pragma unroll
            for (int j = 0; j < N; j++)
                costs[j] = cost_or_neutral(job, x, lane * N + j, costs[j]);
        }
#pragma unroll
        for (int j = 0; j < N; j++) {
            unsigned rises = 0;
#pragma unroll
            for (int axis = 0; axis < AXES; axis++)
                rises += cells[axis].pair(j / 2);
            const unsigned rise = j % 2 == 0 ? rises & 0xffff : rises >> 16;
            candidates[j] = (rise + 2 * AXES * costs[j]) * (1 << SGM_LEVEL_BITS) + tags[j];
        }
        choose(pixel, candidates);
    }

public:
    __device__ RowWalker(const SgmMatchJob &job, int y, unsigned (*shared)[WARP_SIZE])
        : job(job), lane(static_cast<int>(threadIdx.x)),
          first_x(static_cast<int>(blockIdx.x) * WARP_SIZE), y(y), candidates_by_level(shared) {
        const int x = min(first_x + lane, job.width - 1);
        left_census = left_pixels(job, 0, y)[x].x;
        kept_pixels =
            __ballot_sync(ALL_LANES, first_x + lane < job.width &&
                                         (!job.views.mask ||
                                          job.views.mask[pixel_index(x, job.top + y, job.width)]));
#pragma unroll
        for (int j = 0; j < N; j++) {
            const int level = lane * N + j;
            tags[j] = level < job.params.disparities ? level : SGM_NO_CANDIDATE;
            right[j] = right_row(first_x - 1)[j];
            votes[j] = UINT32_MAX;
        }
    }

    template <int AXES>
    __device__ void walk() {
        const int pixels = min(WARP_SIZE, job.width - first_x);
        const bool near_edge = reaches_outside(job, first_x, first_x + pixels - 1);
        const size_t volume = pixel_index(0, job.rows, job.width) * WARP_SIZE;
        const Cells *row = static_cast<const Cells *>(job.gpu.volumes) +
                           pixel_index(first_x, y, job.width) * WARP_SIZE + lane;
        int pixel = 0;
        for (; pixel < pixels; pixel += BATCH<N>) {
            Cells cells[BATCH<N>][AXES];
            unsigned new_right[BATCH<N>];
#pragma unroll
            for (int i = 0; i < BATCH<N>; i++) {
                new_right[i] = right_row(first_x + pixel)[-i];
#pragma unroll
                for (int axis = 0; axis < AXES; axis++)
                    cells[i][axis] = row[axis * volume + (pixel + i) * WARP_SIZE];
            }
#pragma unroll
            for (int i = 0; i < BATCH<N>; i++)
                visit(pixel + i, cells[i], new_right[i], near_edge);
        }
#pragma unroll
        for (int j = 0; j < N; j++)
            cast_vote(first_x + pixel - 1, lane * N + j, votes[j]);
        if (lane >= pixels)
            return;
        const size_t index = pixel_index(first_x + lane, job.top + y, job.width);
        const bool kept = (kept_pixels >> lane & 1) != 0;
        job.disparity[index] = kept ? winner_disparity(&job.params, winner) : SGM_UNKNOWN;
        if (job.confidence)
            job.confidence[index] = kept ? winner_confidence(winner) : 0;
    }
};

template <int N, typename Cell, int AXES>
__global__ void __launch_bounds__(BLOCK_ROWS *WARP_SIZE)
    find_winners(const __grid_constant__ SgmMatchJob job) {
    __shared__ unsigned candidates[BLOCK_ROWS][N][WARP_SIZE];
    if (thread_y() < own_rows(job))
        RowWalker<N, Cell>(job, thread_y(), candidates[threadIdx.y]).template walk<AXES>();
}

template <int N, typename Cell>
struct Winners {
    static void run(Device *device, const SgmMatchJob &job) {
        launch(device,
               axis_count(&job.params) == MAX_AXES ? find_winners<N, Cell, MAX_AXES>
                                                   : find_winners<N, Cell, 2>,
               cover(job.width, own_rows(job), dim3(WARP_SIZE, BLOCK_ROWS)), job);
    }
};

} // namespace

void sgm_winners_cuda(Device *device, const SgmMatchJob *job) {
    launch_for_job<Winners>(device, *job);
}
