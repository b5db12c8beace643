// Runs all paths in one launch, and stores one volume for each axis instead of each direction.
//
// Two teams of warps start from the ends of a line. Up to the middle, each stores only a checkpoint
// per segment. Past it, each replays the other's direction through a segment from that checkpoint,
// in registers, adds its own, and stores the sum. That costs half as many steps again, and halves
// both the bytes and the longest chain of steps. What is stored of a path is its `rise`, the path
// cost less the matching cost: it is at most P2, so two of them usually fit a byte.
#include "kernels/sgm/line_cells.cuh"

namespace {

constexpr unsigned BOTH_HALVES = 0x10001u;
constexpr unsigned PROHIBITIVE = 0x4000 * BOTH_HALVES; // above any path cost, and adds safely

// Path costs float: the least is not subtracted at every step, only brought back to FLOOR once a
// segment. That leaves three instructions for a word. FLOOR keeps `least - P1` positive.
constexpr unsigned FLOOR = SGM_MAX_PENALTY * BOTH_HALVES;

template <int N>
struct Recurrence {
    unsigned p1, wall_below, wall_above; // the walls shut the ends of the range

    __device__ Recurrence(const SgmParams &params, int lane)
        : p1(params.p1 * BOTH_HALVES), wall_below(lane == 0 ? PROHIBITIVE : 0),
          wall_above(lane == WARP_SIZE - 1 ? PROHIBITIVE : 0) {}

    // Takes two paths from the last pixel's costs to this one's. Returns the last pixel's least;
    // the rise is `reached` less that.
    __device__ unsigned step(unsigned (&path)[N], const unsigned (&costs)[N], unsigned p2,
                             unsigned (&reached)[N]) const {
        const unsigned below = __shfl_up_sync(ALL_LANES, path[N - 1], 1) + wall_below;
        const unsigned above = __shfl_down_sync(ALL_LANES, path[0], 1) + wall_above;
        unsigned least = __vminu2(path[0], path[1]);
#pragma unroll
        for (int j = 2; j < N; j += 2)
            least = __vimin3_u16x2(least, path[j], path[j + 1]);
        // A 32-bit minimum is right in its high half.
        least = high_halves(warp_least(least << 16), warp_least(least));
        const unsigned jump = least + p2 - p1;
#pragma unroll
        for (int j = 0; j < N; j++) {
            const unsigned other =
                __vimin3_u16x2(j > 0 ? path[j - 1] : below, j + 1 < N ? path[j + 1] : above, jump);
            reached[j] = __viaddmin_u16x2(other, p1, path[j]);
        }
#pragma unroll
        for (int j = 0; j < N; j++)
            path[j] = reached[j] + costs[j];
        return least;
    }
};

// `least` is at most the path's own.
template <int N>
__device__ void bring_to_floor(unsigned (&path)[N], unsigned least) {
#pragma unroll
    for (int j = 0; j < N; j++)
        path[j] -= least - FLOOR;
}

// The second line is NEXT_X pixels to the right of the first.
template <int NEXT_X, int N>
__device__ void neutralise_outside(const SgmMatchJob &job, const Route &route, int first_x,
                                   Segment<N> &segment) {
    const unsigned width = job.width, neutral = neutral_cost(job.params.census);
#pragma unroll
    for (int step = 0; step < SEGMENT_STEPS<N>; step++) {
        const unsigned right_x =
            first_x + step * route.dx - job.params.min_disparity - route.lane * N;
#pragma unroll
        for (int j = 0; j < N; j++) {
            unsigned &both = segment.costs[step][j];
            if (right_x - j >= width)
                both = __byte_perm(both, neutral, 0x3254);
            if (right_x - (j - NEXT_X) >= width)
                both = low_halves(both, neutral);
        }
    }
}

template <int N>
__device__ void prohibit_padding(const SgmMatchJob &job, const Route &route, Segment<N> &segment) {
#pragma unroll
    for (int j = 0; j < N; j++) {
#pragma unroll
        for (int step = 0; step < SEGMENT_STEPS<N>; step++)
            if (route.lane * N + j >= job.params.disparities)
                segment.costs[step][j] = PROHIBITIVE;
    }
}

// A path starts with its first pixel's costs, so adding the rise from a seam resumes it.
template <int N, typename Cell>
__device__ void resume_at_seams(const SgmMatchJob &job, const Route &route, int first_x,
                                int first_y, Segment<N> &segment) {
#pragma unroll
    for (int step = 0; step < SEGMENT_STEPS<N>; step++) {
        const int x = first_x + step * route.dx, y = first_y + step * route.dy;
        const char *seam = y == 0 ? job.gpu.above : y == job.rows - 1 ? job.gpu.below : nullptr;
        if (!seam)
            continue;
        const auto *row = reinterpret_cast<const LaneCells<N, Cell> *>(
                              seam + (route.axis - 1) * job.gpu.row_bytes) +
                          route.lane;
        unsigned rise[N];
        LineCells<N, Cell>::unpack({{row[clamp_int(x, 0, job.width - 1) * WARP_SIZE],
                                     row[clamp_int(x + 1, 0, job.width - 1) * WARP_SIZE]}},
                                   rise);
#pragma unroll
        for (int j = 0; j < N; j++)
            segment.costs[step][j] += rise[j];
    }
}

// Most segments need none of the corrections.
template <int N, typename Cell, typename Reader>
__device__ Segment<N> fetch_segment(const SgmMatchJob &job, const Route &route,
                                    const Reader &reader, int index) {
    constexpr int STEPS = SEGMENT_STEPS<N>;
    Segment<N> segment;
    reader.read(index, segment);
    const int first_x = route.x + index * STEPS * route.dx,
              last_x = first_x + (STEPS - 1) * route.dx;
    const int first_y = route.y + index * STEPS * route.dy;
    if (reaches_outside(job, min(first_x, last_x), max(first_x, last_x) + route.next_x))
        neutralise_outside<Reader::CROSSES_ROWS ? 1 : 0>(job, route, first_x, segment);
    if (Reader::CROSSES_ROWS &&
        ((job.gpu.above && first_y < STEPS) || (job.gpu.below && first_y >= job.rows - STEPS)))
        resume_at_seams<N, Cell>(job, route, first_x, first_y, segment);
    if (job.params.disparities < WARP_SIZE * N)
        prohibit_padding(job, route, segment);
    return segment;
}

template <int N, typename Cell, typename Reader>
__device__ void follow(const SgmMatchJob &job, const Route &route) {
    constexpr int STEPS = SEGMENT_STEPS<N>;
    const Reader reader(job, route);
    LineCells<N, Cell> cells(job, route);
    const Recurrence<N> recurrence(job.params, route.lane);
    unsigned path[N] = {}, reached[N], least = 0;
    bring_to_floor(path, least);

    for (int index = 0; index < route.half_segments; index++) {
        const Segment<N> segment = fetch_segment<N, Cell>(job, route, reader, index);
#pragma unroll
        for (int step = 0; step < STEPS; step++) {
            least =
                recurrence.step(path, segment.costs[step], segment.penalty_behind[step], reached);
            if (step == 0)
                cells.store(reached, least);
        }
        bring_to_floor(path, least);
        cells.advance(STEPS);
    }
    __syncthreads(); // the teams meet, and see each other's checkpoints

    for (int index = route.half_segments; index < 2 * route.half_segments; index++) {
        const auto checkpoint = cells.load(STEPS - 1);
        const Segment<N> segment = fetch_segment<N, Cell>(job, route, reader, index);
        unsigned opposite[N], opposite_reached[STEPS][N], opposite_least[STEPS];
        cells.unpack(checkpoint, opposite_reached[STEPS - 1]);
        opposite_least[STEPS - 1] = 0;
#pragma unroll
        for (int j = 0; j < N; j++)
            opposite[j] = opposite_reached[STEPS - 1][j] + segment.costs[STEPS - 1][j] + FLOOR;
#pragma unroll
        for (int step = STEPS - 2; step >= 0; step--)
            opposite_least[step] = recurrence.step(
                opposite, segment.costs[step], segment.penalty_ahead[step], opposite_reached[step]);
#pragma unroll
        for (int step = 0; step < STEPS; step++) {
            least =
                recurrence.step(path, segment.costs[step], segment.penalty_behind[step], reached);
#pragma unroll
            for (int j = 0; j < N; j++)
                reached[j] += opposite_reached[step][j];
            cells.store(reached, least + opposite_least[step]);
            cells.advance(1);
        }
        bring_to_floor(path, least);
    }
}

__host__ __device__ int axis_blocks(const SgmMatchJob &job, int axis) {
    const int lines = axis == 0 ? job.rows : axis == 1 ? job.width : job.width + job.rows - 1;
    return divide_up(lines, BLOCK_LINES);
}

// Rows come first in the grid, because they are the longest lines.
template <int N>
__device__ Route find_route(const SgmMatchJob &job) {
    Route route;
    // The shuffle shows the compiler that all which follows from this is uniform in the warp.
    const int warp = __shfl_sync(ALL_LANES, static_cast<int>(threadIdx.x) / WARP_SIZE, 0);
    route.lane = static_cast<int>(threadIdx.x) % WARP_SIZE;
    route.team_warp = warp % TEAM_WARPS;
    route.backward = warp >= TEAM_WARPS;
    int block = static_cast<int>(blockIdx.x);
    for (route.axis = 0; block >= axis_blocks(job, route.axis); route.axis++)
        block -= axis_blocks(job, route.axis);
    route.dx = axis_dx(route.axis);
    route.dy = route.next_x = axis_dy(route.axis);
    route.next_y = 1 - route.next_x;

    // The block's first line at step 0, and the steps at which any of its lines is inside.
    const int line = block * BLOCK_LINES;
    route.x = route.axis == 0 ? 0 : route.dx > 0 ? line - (job.rows - 1) : line;
    route.y = route.axis == 0 ? line : 0;
    int begin = 0, end = route.axis == 0 ? job.width : job.rows;
    if (route.axis > 0)
        clip_steps(route.x + BLOCK_LINES - 1, route.dx, job.width + BLOCK_LINES - 1, begin, end);
    route.half_segments = divide_up(end - begin, 2 * SEGMENT_STEPS<N>);

    const int start = begin + (route.backward ? 2 * route.half_segments * SEGMENT_STEPS<N> - 1 : 0);
    route.x += start * route.dx + 2 * route.team_warp * route.next_x;
    route.y += start * route.dy + 2 * route.team_warp * route.next_y;
    route.dx = route.backward ? -route.dx : route.dx;
    route.dy = route.backward ? -route.dy : route.dy;
    return route;
}

// Two blocks on a multiprocessor leave a thread 128 registers, too few for more levels a lane.
template <int N>
constexpr int RESIDENT_BLOCKS = N <= 12 ? 2 : 1;

template <int N, typename Cell>
__global__ void __launch_bounds__(BLOCK_THREADS, RESIDENT_BLOCKS<N>)
    aggregate(const __grid_constant__ SgmMatchJob job) {
    const Route route = find_route<N>(job);
    if (route.axis == 0)
        follow<N, Cell, RowReader<N>>(job, route);
    else
        follow<N, Cell, ColumnReader<N>>(job, route);
}

template <int N, typename Cell>
struct Aggregate {
    static void run(Device *device, const SgmMatchJob &job) {
        static_assert(RowReader<N>::SHARED_BYTES <= ColumnReader<N>::SHARED_BYTES);
        int blocks = 0;
        for (int axis = 0; axis < axis_count(&job.params); axis++)
            blocks += axis_blocks(job, axis);
        launch(device, aggregate<N, Cell>,
               {dim3(blocks), dim3(BLOCK_THREADS), ColumnReader<N>::SHARED_BYTES}, job);
    }
};

} // namespace

void sgm_aggregate_cuda(Device *device, const SgmMatchJob *job) {
    launch_for_job<Aggregate>(device, *job);
}
