// What the lanes of a block of one warp do together.
#pragma once

#include "kernels/device/launch.cuh"
#include "kernels/shared/portable.h"

// Shows the compiler that all lanes branch alike, so that it need not guard every shuffle.
__device__ __forceinline__ bool uniform(bool condition) {
    return __all_sync(ALL_LANES, condition);
}

__device__ __forceinline__ int lane() {
    return static_cast<int>(threadIdx.x);
}

__device__ __forceinline__ float from_right(float value, int lanes) {
    return __shfl_down_sync(ALL_LANES, value, lanes);
}

// Gives lane i the warp's sum of values[i]. Partners swap halves of their values, so each round
// leaves half as many to add.
template <int COUNT, int DISTANCE = 1>
__device__ __forceinline__ float sum_into_lanes(const float *values) {
    if constexpr (DISTANCE == WARP_SIZE) {
        return values[0];
    } else {
        constexpr int HALF = (COUNT + 1) / 2;
        const bool keeps_odd = lane() & DISTANCE;
        float kept[HALF];
#pragma unroll
        for (int i = 0; i < HALF; i++) {
            const float even = values[2 * i], odd = values[min_int(2 * i + 1, COUNT - 1)];
            kept[i] = (keeps_odd ? odd : even) +
                      __shfl_xor_sync(ALL_LANES, keeps_odd ? even : odd, DISTANCE);
        }
        return sum_into_lanes<HALF, 2 * DISTANCE>(kept);
    }
}

// Every lane gets the same bits, so the warp never diverges on them.
template <int COUNT>
__device__ __forceinline__ void warp_sums(float *values) {
    const float own = sum_into_lanes<COUNT>(values);
#pragma unroll
    for (int i = 0; i < COUNT; i++)
        values[i] = __shfl_sync(ALL_LANES, own, i);
}
