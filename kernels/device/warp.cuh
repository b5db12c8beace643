// Reductions over a whole warp, whose result every lane gets. From sm_80 on, those of integers are
// one instruction.
#pragma once

#include "kernels/device/launch.cuh"

__device__ __forceinline__ int warp_sum(int value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
    for (int distance = WARP_SIZE / 2; distance > 0; distance /= 2)
        value += __shfl_xor_sync(ALL_LANES, value, distance);
    return value;
#else
    return __reduce_add_sync(ALL_LANES, value);
#endif
}

__device__ __forceinline__ unsigned warp_least_by_shuffles(unsigned value) {
#pragma unroll
    for (int distance = WARP_SIZE / 2; distance > 0; distance /= 2)
        value = min(value, __shfl_xor_sync(ALL_LANES, value, distance));
    return value;
}

__device__ __forceinline__ unsigned warp_least(unsigned value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
    return warp_least_by_shuffles(value);
#else
    return __reduce_min_sync(ALL_LANES, value);
#endif
}
