// For kernels that give a warp to each point. Only the device knows how many there are, so the
// warps loop over them.
#pragma once

#include "kernels/device/warp.cuh"
#include "kernels/features/features.h"

constexpr int POINT_WARPS = 4, POINT_THREADS = POINT_WARPS * WARP_SIZE;

inline LaunchShape cover_points(Device *device, const Features &features) {
    constexpr size_t BLOCKS_PER_MULTIPROCESSOR = 128;
    const size_t needed = (size_t{features.capacity} + POINT_WARPS - 1) / POINT_WARPS;
    const size_t enough = BLOCKS_PER_MULTIPROCESSOR * cuda_device(device)->multiprocessors;
    return {dim3(needed < enough ? needed : enough), dim3(WARP_SIZE, POINT_WARPS)};
}

__device__ __forceinline__ size_t first_point() {
    return blockIdx.x * POINT_WARPS + threadIdx.y;
}

__device__ __forceinline__ size_t point_step() {
    return size_t{gridDim.x} * POINT_WARPS;
}
