// The volume as a warp of sgm_aggregate.cu sees it: words that hold a level of each of two lines.
#pragma once

#include "kernels/sgm/lines.cuh"

// A lane's cells along its two lines.
template <int N, typename Cell>
class LineCells {
    using Cells = LaneCells<N, Cell>;
    Cells *here[2]; // at the current step, which may lie outside
    ptrdiff_t stride;
    unsigned entered[2], counts[2]; // steps since the line's first pixel, and its pixels

    // The sums may carry from part to part, as subtracting `base` undoes that.
    __device__ static Cells pack(int line, const unsigned (&values)[N], unsigned base) {
        [[maybe_unused]] const auto bytes = [&](int j) {
            return values[j] + 0x100 * values[j + 1] - 0x101 * base;
        };
        [[maybe_unused]] const auto halves = [&](unsigned a, unsigned b) {
            return line == 0 ? low_halves(a, b) : high_halves(a, b);
        };
        Cells cells;
        if constexpr (sizeof(Cell) == 2) {
#pragma unroll
            for (int j = 0; j < N; j += 2)
                cells.words.at[j / 2] = halves(values[j] - base, values[j + 1] - base);
        } else if constexpr (N == 2) {
            cells.bytes = static_cast<uint16_t>(bytes(0) >> 16 * line);
        } else {
#pragma unroll
            for (int j = 0; j < N; j += 4)
                cells.words.at[j / 4] = halves(bytes(j), bytes(j + 2));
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

    // Stores each value less `base`.
    __device__ void store(const unsigned (&values)[N], unsigned base) const {
#pragma unroll
        for (int line = 0; line < 2; line++) {
            const Cells cells = pack(line, values, base);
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
