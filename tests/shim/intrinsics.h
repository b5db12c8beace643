// CUDA's per-thread intrinsics, as far as the kernels use them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <math.h>
#include <stdlib.h>

using std::max;
using std::min;

namespace shim {

// Applies `operation` to each unsigned half of its arguments.
template <typename Operation>
unsigned by_halves(unsigned a, unsigned b, Operation operation) {
    return operation(a >> 16, b >> 16) << 16 | (operation(a & 0xffff, b & 0xffff) & 0xffff);
}

} // namespace shim

// clang-format off
template <typename T> T __ldg(const T *at) { return *at; }

inline int __popc(unsigned v) { return __builtin_popcount(v); }
inline int __ffs(int v) { return __builtin_ffs(v); }
inline int __clz(int v) { return v == 0 ? 32 : __builtin_clz(v); }
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned by) { return unsigned((uint64_t{high} << 32 | low) >> (by & 31)); }

inline unsigned __dp4a(unsigned a, unsigned b, unsigned sum) { for (int at = 0; at < 32; at += 8) sum += (a >> at & 255) * (b >> at & 255); return sum; }

inline unsigned __vadd2(unsigned a, unsigned b) { return shim::by_halves(a, b, [](unsigned p, unsigned q) { return p + q; }); }
inline unsigned __vminu2(unsigned a, unsigned b) { return shim::by_halves(a, b, [](unsigned p, unsigned q) { return min(p, q); }); }
inline unsigned __vmaxu2(unsigned a, unsigned b) { return shim::by_halves(a, b, [](unsigned p, unsigned q) { return max(p, q); }); }
inline unsigned __vimin3_u16x2(unsigned a, unsigned b, unsigned c) { return __vminu2(__vminu2(a, b), c); }
inline unsigned __viaddmin_u16x2(unsigned a, unsigned b, unsigned c) { return __vminu2(__vadd2(a, b), c); }
// clang-format on

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
    const uint64_t bytes = uint64_t{high} << 32 | low;
    unsigned result = 0;
    for (int i = 0; i < 4; i++)
        result |= unsigned(bytes >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
    return result;
}
