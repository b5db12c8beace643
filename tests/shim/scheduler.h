// Runs a CUDA grid on the CPU: one block at a time, one fibre per thread, switching only at
// barriers and warp operations. Each warp runs as far ahead as it can, and the order of blocks,
// warps and lanes alternates, so a missing barrier or a reliance on order changes the result.
#pragma once

#include "tests/shim/vector_types.h"

#include <cstddef>
#include <cstdint>
#include <functional>

extern uint3 threadIdx, blockIdx;
extern dim3 blockDim, gridDim;

namespace shim {

constexpr unsigned LANES = 32;

extern void *dynamic_shared_memory;

void run_grid(dim3 grid, dim3 block, size_t shared_bytes, const std::function<void()> &kernel);

// Waits for the whole block.
void block_barrier();

unsigned lane_id();

// Both wait for the lanes of `mask`.
using Fold = uint64_t (*)(uint64_t, uint64_t);
uint64_t warp_shuffle(unsigned mask, uint64_t value, unsigned source_lane);
uint64_t warp_fold(unsigned mask, uint64_t value, Fold fold);

[[noreturn]] void fail(const char *what);

} // namespace shim
