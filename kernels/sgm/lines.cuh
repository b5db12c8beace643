// How a warp of sgm_aggregate.cu finds its pixels and their matching costs.
//
// A warp follows two neighbouring lines, one in each half of its words. Its `steps` are counted
// from the end where it starts, and fetched a segment at a time. Steps may lie outside the image:
// their costs are arbitrary, and the first pixel inside starts the path afresh. A reader's
// segments must be read in turn.
#pragma once

#include "kernels/sgm/lanes.cuh"

#include <cuda_pipeline_primitives.h>

// A block takes BLOCK_LINES lines, with a team of warps starting from each end.
constexpr int TEAM_WARPS = 4, BLOCK_LINES = 2 * TEAM_WARPS;
constexpr int BLOCK_THREADS = 2 * TEAM_WARPS * WARP_SIZE;

// As many as the registers hold.
template <int N>
constexpr int SEGMENT_STEPS = N <= 4    ? 8
                              : N <= 8  ? 4
                              : N <= 16 ? 2
                                        : 1;

static_assert(BLOCK_LINES <= SGM_GPU_MARGIN && SEGMENT_STEPS<2> <= SGM_GPU_MARGIN);

template <int N>
struct Segment {
    static constexpr int STEPS = SEGMENT_STEPS<N>;
    unsigned costs[STEPS][N];
    unsigned penalty_behind[STEPS], penalty_ahead[STEPS]; // P2 towards the step before and after

    // `pixels` are the two lines' entries of SgmGpuBuffers.pixels, side by side in shared memory.
    __device__ void set_step(int step, bool backward, const uint2 *pixels,
                             const unsigned *first_right, const unsigned *second_right) {
        const uint4 both = *reinterpret_cast<const uint4 *>(pixels);
        penalty_behind[step] = __byte_perm(both.y, both.w, backward ? 0x7632 : 0x5410);
        penalty_ahead[step] = __byte_perm(both.y, both.w, backward ? 0x5410 : 0x7632);
#pragma unroll
        for (int j = 0; j < N; j++)
            costs[step][j] =
                __popc(both.x ^ first_right[j]) + 0x10000u * __popc(both.z ^ second_right[j]);
    }
};

// Where a warp's two lines run.
struct Route {
    int axis, lane, team_warp;
    bool backward;
    int half_segments;  // each team covers this many before it meets the other
    int x, y;           // of the first line's step 0
    int dx, dy;         // per step
    int next_x, next_y; // from the first line to the second
};

// Teams that keep their own time count bits while the other steps, which keeps more units busy.
__device__ __forceinline__ void wait_for_team([[maybe_unused]] const Route &route) {
#ifdef __CUDA_ARCH__
    if (route.backward)
        asm volatile("bar.sync 2, %0;" ::"n"(BLOCK_THREADS / 2) : "memory");
    else
        asm volatile("bar.sync 1, %0;" ::"n"(BLOCK_THREADS / 2) : "memory");
#else
    __syncthreads(); // both teams wait equally often
#endif
}

// Narrows [begin, end) to the steps at which `start + step * delta` lies in [0, size).
__device__ __forceinline__ void clip_steps(int start, int delta, int size, int &begin, int &end) {
    if (delta != 0) {
        begin = max(begin, delta > 0 ? -start : start - size + 1);
        end = min(end, delta > 0 ? size - start : start + 1);
    } else if (start < 0 || start >= size) {
        end = begin;
    }
}

// Two rows. A step moves the right view's window by one word, so a segment shares its loads, and
// all but the window's leading edge is in the L1 cache. A segment ahead, one copy into shared
// memory fetches the left pixels, and pulls that edge into the cache too.
template <int N>
class RowReader {
    static constexpr int STEPS = SEGMENT_STEPS<N>;
    static constexpr int WINDOW = N + STEPS - 1;
    static constexpr int LOAD = STEPS % 4 == 0 && N % 4 == 0 ? 4 : STEPS % 2 == 0 ? 2 : 1;
    static constexpr int LOADS = (WINDOW + LOAD - 1) / LOAD;

    struct alignas(16) Stage {
        uint2 pixels[STEPS + 1][2]; // by column and line; the extra entries receive the edges
    };

    const SgmMatchJob &job;
    const Route &route;
    Stage *stages;            // two, in turn
    const unsigned *right[2]; // the lane's window for a segment at x = 0
    const uint2 *fetched_row; // what this lane copies from

    __device__ int left_x(int index) const {
        return route.backward ? route.x - index * STEPS - (STEPS - 1) : index * STEPS;
    }

    __device__ void prefetch(int index) const {
        const int column = route.lane / 2, x = left_x(index);
        const int edge = job.gpu.origin - x + (route.backward ? WARP_SIZE * N - 1 : 1 - STEPS);
        if (column <= STEPS)
            __pipeline_memcpy_async(
                &stages[index % 2].pixels[column][route.lane % 2],
                fetched_row + (column < STEPS ? min(x + column, job.width - 1) : edge / 2),
                sizeof(uint2));
        __pipeline_commit();
    }

    template <bool BACKWARD>
    __device__ void read_as(int index, Segment<N> &segment) const {
        unsigned windows[2][LOADS * LOAD];
#pragma unroll
        for (int line = 0; line < 2; line++) {
            const auto *source = reinterpret_cast<const Words<LOAD> *>(right[line] - left_x(index));
#pragma unroll
            for (int i = 0; i < LOADS; i++) {
                const Words<LOAD> words = source[i];
#pragma unroll
                for (int k = 0; k < LOAD; k++)
                    windows[line][i * LOAD + k] = words.at[k];
            }
        }
#pragma unroll
        for (int step = 0; step < STEPS; step++) {
            const int column = BACKWARD ? STEPS - 1 - step : step, shift = STEPS - 1 - column;
            segment.set_step(step, BACKWARD, stages[index % 2].pixels[column], windows[0] + shift,
                             windows[1] + shift);
        }
    }

public:
    static constexpr size_t SHARED_BYTES = 2 * TEAM_WARPS * 2 * sizeof(Stage);
    static constexpr bool CROSSES_ROWS = false;

    __device__ RowReader(const SgmMatchJob &job, const Route &route)
        : job(job), route(route), stages(dynamic_shared<Stage>() + 2 * (threadIdx.x / WARP_SIZE)) {
        const auto row = [&](int line) { return min(route.y + line, job.rows - 1); };
        const auto right_row = [&](int line) {
            return job.gpu.right_census + pixel_index(0, row(line), job.gpu.right_stride);
        };
#pragma unroll
        for (int line = 0; line < 2; line++)
            right[line] = right_row(line) + job.gpu.origin - (STEPS - 1) + route.lane * N;
        fetched_row = route.lane / 2 < STEPS
                          ? left_pixels(job, 0, row(route.lane % 2))
                          : reinterpret_cast<const uint2 *>(right_row(route.lane % 2));
        prefetch(0);
    }

    __device__ void read(int index, Segment<N> &segment) const {
        __pipeline_wait_prior(0);
        __syncwarp();
        if (index + 1 < 2 * route.half_segments)
            prefetch(index + 1);
        if (route.backward)
            read_as<true>(index, segment);
        else
            read_as<false>(index, segment);
    }
};

// Two columns or diagonals. Every step needs a new row of the right view, which the team copies
// into shared memory a segment ahead. There word i lies at [i % N][i / N], so that lanes reading
// every Nth word meet in no bank.
template <int N>
class ColumnReader {
    static constexpr int STEPS = SEGMENT_STEPS<N>;
    static constexpr int ROW_WORDS = WARP_SIZE * N + BLOCK_LINES - 1;
    static constexpr int PITCH = WARP_SIZE + (WARP_SIZE + N - 1) / N; // nor do the copies

    struct Stage {
        alignas(16) uint2 pixels[STEPS][BLOCK_LINES];
        unsigned right[STEPS][N * PITCH];
    };

    const SgmMatchJob &job;
    const Route &route;
    Stage *stages; // two, in turn
    const uint2 *pixels;

    __device__ static int place(unsigned word) {
        return static_cast<int>(word % N * PITCH + word / N);
    }

    __device__ void prefetch(int index) const {
        Stage &stage = stages[index % 2];
#pragma unroll
        for (int first_step = 0; first_step < STEPS; first_step += TEAM_WARPS) {
            const int step = first_step + route.team_warp, along = index * STEPS + step;
            if (step >= STEPS)
                break;
            const int x = clamp_int(route.x - 2 * route.team_warp + along * route.dx, -BLOCK_LINES,
                                    job.width);
            const int y = clamp_int(route.y + along * route.dy, 0, job.rows - 1);
            // Both arrays have under 2^32 entries, and 32-bit indices save instructions.
            const unsigned *row =
                job.gpu.right_census + (static_cast<unsigned>(y) * job.gpu.right_stride +
                                        (job.gpu.origin - x - (BLOCK_LINES - 1) + route.lane));
#pragma unroll
            for (int word = 0; word < ROW_WORDS; word += WARP_SIZE)
                if (word + WARP_SIZE <= ROW_WORDS || word + route.lane < ROW_WORDS)
                    __pipeline_memcpy_async(
                        &stage.right[step][WARP_SIZE % N == 0 ? place(route.lane) + word / N
                                                              : place(route.lane + word)],
                        row + word, sizeof(unsigned));
            const uint2 *pixel =
                pixels +
                static_cast<unsigned>(y * job.width + clamp_int(x + route.lane, 0, job.width - 1));
            if (route.lane < BLOCK_LINES)
                __pipeline_memcpy_async(&stage.pixels[step][route.lane], pixel, sizeof(uint2));
        }
        __pipeline_commit();
    }

public:
    static constexpr size_t SHARED_BYTES = 2 * 2 * sizeof(Stage);
    static constexpr bool CROSSES_ROWS = true;

    __device__ ColumnReader(const SgmMatchJob &job, const Route &route)
        : job(job), route(route), stages(dynamic_shared<Stage>() + 2 * route.backward),
          pixels(left_pixels(job, route.axis, 0)) {
        prefetch(0);
    }

    __device__ void read(int index, Segment<N> &segment) const {
        __pipeline_wait_prior(0);
        wait_for_team(route);
        if (index + 1 < 2 * route.half_segments)
            prefetch(index + 1);
        const Stage &stage = stages[index % 2];
        const int first_word = BLOCK_LINES - 2 - 2 * route.team_warp;
#pragma unroll
        for (int step = 0; step < STEPS; step++) {
            unsigned window[N + 1]; // the second line is a pixel to the right, so a word earlier
#pragma unroll
            for (int j = 0; j <= N; j++)
                window[j] = stage.right[step][place(first_word + j) + route.lane];
            segment.set_step(step, route.backward, &stage.pixels[step][2 * route.team_warp],
                             window + 1, window);
        }
    }
};
