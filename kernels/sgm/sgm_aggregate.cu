// Runs all paths in one launch, and stores one volume for each axis instead of each direction.
//
// Two teams of warps start from the ends of a line. Up to the middle, each stores only a checkpoint
// per segment. Past it, each replays the other's direction through a segment from that checkpoint,
// in registers, adds its own, and stores the sum. That costs half as many steps again, and halves
// both the bytes and the longest chain of steps. What is stored of a path is its `rise`, the path
// cost less the matching cost: it is at most P2, so two of them usually fit a byte.
#include "kernels/sgm/lines.cuh"

namespace {

constexpr unsigned BOTH_HALVES = 0x10001u;
constexpr unsigned PROHIBITIVE = 0x4000 * BOTH_HALVES; // above any path cost, and adds safely

// One step for two paths: `path` goes from the last pixel's costs to this one's.
template <int N>
struct Recurrence {
    unsigned p1, p1_below, p1_above; // the last two across lanes

    __device__ Recurrence(const SgmParams &params, int lane)
        : p1(params.p1 * BOTH_HALVES), p1_below(lane == 0 ? PROHIBITIVE : p1),
          p1_above(lane == WARP_SIZE - 1 ? PROHIBITIVE : p1) {}

    __device__ void step(unsigned (&path)[N], const unsigned (&costs)[N], unsigned p2,
                         unsigned (&rise)[N]) const {
        const unsigned below = __shfl_up_sync(ALL_LANES, path[N - 1], 1);
        const unsigned above = __shfl_down_sync(ALL_LANES, path[0], 1);
        unsigned least = __vminu2(path[0], path[1]);
#pragma unroll
        for (int j = 2; j < N; j += 2)
            least = __vimin3_u16x2(least, path[j], path[j + 1]);
        // A 32-bit minimum is right in its high half, and neither subtraction borrows from that.
        const unsigned minus_least =
            high_halves(0 - warp_least(least << 16), 0xffff - warp_least(least));
#pragma unroll
        for (int j = 0; j < N; j++) {
            const unsigned from_below = j == 0 ? below + p1_below : path[j - 1] + p1;
            const unsigned from_above = j == N - 1 ? above + p1_above : path[j + 1] + p1;
            rise[j] =
                __viaddmin_u16x2(__vimin3_u16x2(path[j], from_below, from_above), minus_least, p2);
        }
#pragma unroll
        for (int j = 0; j < N; j++)
            path[j] = rise[j] + costs[j];
    }
};

// A lane's cells along its two lines.
template <int N, typename Cell>
class LineCells {
    using Cells = LaneCells<N, Cell>;
    Cells *here[2]; // at the current step, which may lie outside
    ptrdiff_t stride;
    unsigned entered[2], counts[2]; // steps since the line's first pixel, and its pixels

    __device__ static Cells pack(int line, const unsigned (&values)[N]) {
        Cells cells;
        if constexpr (sizeof(Cell) == 2) {
#pragma unroll
            for (int j = 0; j < N; j += 2)
                cells.words.at[j / 2] = line == 0 ? low_halves(values[j], values[j + 1])
                                                  : high_halves(values[j], values[j + 1]);
        } else if constexpr (N == 2) {
            cells.bytes = static_cast<uint16_t>((values[0] + 0x100 * values[1]) >> 16 * line);
        } else {
#pragma unroll
            for (int j = 0; j < N; j += 4) {
                const unsigned a = values[j] + 0x100 * values[j + 1],
                               b = values[j + 2] + 0x100 * values[j + 3];
                cells.words.at[j / 4] = line == 0 ? low_halves(a, b) : high_halves(a, b);
            }
        }
        return cells;
    }

public:
    struct Both {
        Cells lines[2];
    };

    __device__ LineCells(const SgmMatchJob &job, const Route &route)
        : stride((route.dy * job.width + route.dx) * WARP_SIZE) {
#pragma unroll
        for (int line = 0; line < 2; line++) {
            const int x = route.x + line * route.next_x, y = route.y + line * route.next_y;
            int begin = 0, end = 2 * route.half_segments * SEGMENT_STEPS<N>;
            clip_steps(x, route.dx, job.width, begin, end);
            clip_steps(y, route.dy, job.rows, begin, end);
            entered[line] = -begin;
            counts[line] = max(end - begin, 0);
            here[line] = static_cast<Cells *>(job.gpu.volumes) +
                         (ptrdiff_t{route.axis * job.rows + y} * job.width + x) * WARP_SIZE +
                         route.lane;
        }
    }

    __device__ void advance(int steps) {
#pragma unroll
        for (int line = 0; line < 2; line++) {
            here[line] += steps * stride;
            entered[line] += steps;
        }
    }

    __device__ void store(const unsigned (&values)[N]) const {
#pragma unroll
        for (int line = 0; line < 2; line++) {
            const Cells cells = pack(line, values);
            if (entered[line] < counts[line])
                *here[line] = cells;
        }
    }

    __device__ Both load(int ahead) const {
        Both both = {};
#pragma unroll
        for (int line = 0; line < 2; line++)
            if (entered[line] + ahead < counts[line])
                both.lines[line] = here[line][ahead * stride];
        return both;
    }

    __device__ static void unpack(const Both &both, unsigned (&values)[N]) {
#pragma unroll
        for (int j = 0; j < N; j += 2) {
            const unsigned first = both.lines[0].pair(j / 2), second = both.lines[1].pair(j / 2);
            values[j] = low_halves(first, second);
            values[j + 1] = high_halves(first, second);
        }
    }
};

template <int N>
__device__ void neutralise_outside(const SgmMatchJob &job, const Route &route, int first_x,
                                   Segment<N> &segment) {
#pragma unroll
    for (int step = 0; step < SEGMENT_STEPS<N>; step++) {
#pragma unroll
        for (int j = 0; j < N; j++) {
            const int x = first_x + step * route.dx, level = route.lane * N + j;
            const unsigned both = segment.costs[step][j];
            segment.costs[step][j] =
                low_halves(cost_or_neutral(job, x, level, both),
                           cost_or_neutral(job, x + route.next_x, level, both >> 16));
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

// Most segments need no correction. Giving them their own copy of `use` lets the compiler mix the
// bit counts with the steps, which keep different units busy.
template <int N, typename Cell, typename Reader, typename Use>
__device__ __forceinline__ void with_segment(const SgmMatchJob &job, const Route &route,
                                             const Reader &reader, int index, Use use) {
    constexpr int STEPS = SEGMENT_STEPS<N>;
    const int first_x = route.x + index * STEPS * route.dx,
              last_x = first_x + (STEPS - 1) * route.dx;
    const bool outside =
        reaches_outside(job, min(first_x, last_x), max(first_x, last_x) + route.next_x);
    const bool padded = job.params.disparities < WARP_SIZE * N;
    const int first_y = route.y + index * STEPS * route.dy;
    const bool near_seam = Reader::CROSSES_ROWS && ((job.gpu.above && first_y < STEPS) ||
                                                    (job.gpu.below && first_y >= job.rows - STEPS));
    Segment<N> segment;
    reader.arrive(index);
    if (Reader::CROSSES_ROWS && STEPS > 2 && !outside && !padded && !near_seam) {
        reader.read(index, segment);
        use(segment);
        return;
    }
    reader.read(index, segment);
    if (outside)
        neutralise_outside(job, route, first_x, segment);
    if (near_seam)
        resume_at_seams<N, Cell>(job, route, first_x, first_y, segment);
    if (padded)
        prohibit_padding(job, route, segment);
    use(segment);
}

template <int N, typename Cell, typename Reader>
__device__ void follow(const SgmMatchJob &job, const Route &route) {
    constexpr int STEPS = SEGMENT_STEPS<N>;
    const Reader reader(job, route);
    LineCells<N, Cell> cells(job, route);
    const Recurrence<N> recurrence(job.params, route.lane);
    unsigned path[N] = {};

    for (int index = 0; index < route.half_segments; index++) {
        with_segment<N, Cell>(job, route, reader, index, [&](const Segment<N> &segment) {
#pragma unroll
            for (int step = 0; step < STEPS; step++) {
                unsigned rise[N];
                recurrence.step(path, segment.costs[step], segment.penalty_behind[step], rise);
                if (step == 0)
                    cells.store(rise);
            }
        });
        cells.advance(STEPS);
    }
    __syncthreads(); // the teams meet, and see each other's checkpoints

    for (int index = route.half_segments; index < 2 * route.half_segments; index++) {
        const auto checkpoint = cells.load(STEPS - 1);
        with_segment<N, Cell>(job, route, reader, index, [&](const Segment<N> &segment) {
            unsigned opposite[N], opposite_rise[STEPS][N], rise[N];
            cells.unpack(checkpoint, opposite_rise[STEPS - 1]);
#pragma unroll
            for (int j = 0; j < N; j++)
                opposite[j] = opposite_rise[STEPS - 1][j] + segment.costs[STEPS - 1][j];
#pragma unroll
            for (int step = STEPS - 2; step >= 0; step--)
                recurrence.step(opposite, segment.costs[step], segment.penalty_ahead[step],
                                opposite_rise[step]);
#pragma unroll
            for (int step = 0; step < STEPS; step++) {
                recurrence.step(path, segment.costs[step], segment.penalty_behind[step], rise);
#pragma unroll
                for (int j = 0; j < N; j++)
                    rise[j] += opposite_rise[step][j];
                cells.store(rise);
                cells.advance(1);
            }
        });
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
    const int warp = static_cast<int>(threadIdx.x) / WARP_SIZE;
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

template <int N, typename Cell>
__global__ void __launch_bounds__(BLOCK_THREADS, N <= 12 ? 512 / BLOCK_THREADS : 1)
    aggregate_kernel(const __grid_constant__ SgmMatchJob job) {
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
        launch(device, aggregate_kernel<N, Cell>,
               {dim3(blocks), dim3(BLOCK_THREADS), ColumnReader<N>::SHARED_BYTES}, job);
    }
};

} // namespace

void sgm_aggregate_cuda(Device *device, const SgmMatchJob *job) {
    launch_for_job<Aggregate>(device, *job);
}
