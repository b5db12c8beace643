// What the matching kernels share: a warp holds all levels of a pixel, N consecutive ones a lane.
#pragma once

#include "kernels/device/warp.cuh"
#include "kernels/sgm/sgm_stages.h"

// An axis carries two opposite paths: along the rows, down the columns, and the two diagonals.
constexpr int MAX_AXES = 4;

__host__ __device__ constexpr int axis_dx(int axis) {
    return axis == 1 ? 0 : axis == 3 ? -1 : 1;
}

__host__ __device__ constexpr int axis_dy(int axis) {
    return axis == 0 ? 0 : 1;
}

__device__ __forceinline__ uint2 *left_pixels(const SgmMatchJob &job, int axis, int y) {
    return reinterpret_cast<uint2 *>(job.gpu.pixels) +
           pixel_index(0, axis * job.rows + y, job.width);
}

// COUNT words, moved in the widest accesses that their size allows.
template <int COUNT>
struct alignas(COUNT % 4 == 0   ? 16
               : COUNT % 2 == 0 ? 8
                                : 4) Words {
    unsigned at[COUNT];
};

// A lane's N cells of one pixel. Callers see them as words that hold two levels in 16 bits each.
template <int N, typename Cell>
struct LaneCells {
    Words<N * sizeof(Cell) / 4> words;

    __device__ unsigned pair(int i) const {
        if constexpr (sizeof(Cell) == 2)
            return words.at[i];
        else
            return __byte_perm(words.at[i / 2], 0, i % 2 == 0 ? 0x4140 : 0x4342);
    }
};

template <>
struct LaneCells<2, uint8_t> {
    uint16_t bytes;

    __device__ unsigned pair(int) const { return __byte_perm(bytes, 0, 0x4140); }
};

__device__ __forceinline__ unsigned low_halves(unsigned a, unsigned b) {
    return __byte_perm(a, b, 0x5410);
}

__device__ __forceinline__ unsigned high_halves(unsigned a, unsigned b) {
    return __byte_perm(a, b, 0x7632);
}

// Whether any level of the pixels [first_x, last_x] matches outside the right image.
__device__ __forceinline__ bool reaches_outside(const SgmMatchJob &job, int first_x, int last_x) {
    const int shift = job.params.min_disparity;
    return first_x - shift - (job.params.disparities - 1) < 0 || last_x - shift >= job.width;
}

template <typename Cell, template <int, typename> class Launcher>
void launch_for_levels(Device *device, const SgmMatchJob &job) {
    switch (job.gpu.levels / WARP_SIZE) {
    case 2:
        return Launcher<2, Cell>::run(device, job);
    case 4:
        return Launcher<4, Cell>::run(device, job);
    case 8:
        return Launcher<8, Cell>::run(device, job);
    case 12:
        return Launcher<12, Cell>::run(device, job);
    case 16:
        return Launcher<16, Cell>::run(device, job);
    default:
        return Launcher<32, Cell>::run(device, job);
    }
}

// Calls Launcher<N, Cell>::run() for the job's levels and cell size.
template <template <int, typename> class Launcher>
void launch_for_job(Device *device, const SgmMatchJob &job) {
    if (job.gpu.wide)
        launch_for_levels<uint16_t, Launcher>(device, job);
    else
        launch_for_levels<uint8_t, Launcher>(device, job);
}
