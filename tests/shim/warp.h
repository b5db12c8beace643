// Barriers, warp operations and atomics.
#pragma once

#include "tests/shim/scheduler.h"

#include <algorithm>
#include <cstring>

namespace shim {

template <typename T>
T shuffle(unsigned mask, T value, unsigned source_lane) {
    static_assert(sizeof(T) <= sizeof(uint64_t));
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof value);
    bits = warp_shuffle(mask, bits, source_lane);
    memcpy(&value, &bits, sizeof value);
    return value;
}

template <typename T>
T replace(T *address, T value) {
    std::swap(*address, value);
    return value;
}

template <typename T>
using Same = typename std::common_type<T>::type; // keeps an argument out of deduction

} // namespace shim

// clang-format off
inline void __syncthreads() { shim::block_barrier(); }
inline void __syncwarp(unsigned mask = ~0u) { shim::warp_shuffle(mask, 0, 0); }

template <typename T> T atomicAdd(T *at, shim::Same<T> v) { return shim::replace<T>(at, *at + v); }
template <typename T> T atomicMin(T *at, shim::Same<T> v) { return shim::replace(at, std::min(*at, v)); }
// clang-format on

template <typename T>
T __shfl_sync(unsigned mask, T value, int source) {
    return shim::shuffle(mask, value, source & (shim::LANES - 1));
}

template <typename T>
T __shfl_up_sync(unsigned mask, T value, unsigned delta) {
    const unsigned lane = shim::lane_id();
    return shim::shuffle(mask, value, lane >= delta ? lane - delta : lane);
}

template <typename T>
T __shfl_down_sync(unsigned mask, T value, unsigned delta) {
    const unsigned lane = shim::lane_id();
    return shim::shuffle(mask, value, lane + delta < shim::LANES ? lane + delta : lane);
}

template <typename T>
T __shfl_xor_sync(unsigned mask, T value, int flipped) {
    return shim::shuffle(mask, value, shim::lane_id() ^ flipped);
}

inline unsigned __ballot_sync(unsigned mask, int predicate) {
    return unsigned(shim::warp_fold(mask, predicate ? 1u << shim::lane_id() : 0,
                                    [](uint64_t a, uint64_t b) { return a | b; }));
}

inline int __all_sync(unsigned mask, int predicate) {
    return __ballot_sync(mask, !predicate) == 0;
}

template <typename T>
T __reduce_add_sync(unsigned mask, T value) {
    return T(shim::warp_fold(mask, value, [](uint64_t a, uint64_t b) { return a + b; }));
}

template <typename T>
T __reduce_min_sync(unsigned mask, T value) {
    return T(
        shim::warp_fold(mask, value, [](uint64_t a, uint64_t b) { return T(a) < T(b) ? a : b; }));
}
