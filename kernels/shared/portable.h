// Arithmetic for *_math.h headers, which both back ends compile. No compiler may fuse or reorder
// floating-point operations, so plain expressions give the same bits everywhere.
#pragma once

#include "common/base/compiler.h"

#include <math.h>

#ifdef __CUDACC__
#define PORTABLE static __host__ __device__ __forceinline__
#else
#define PORTABLE static inline __attribute__((always_inline))
#endif

#ifdef __CUDA_ARCH__
#define UNROLLED _Pragma("unroll")
#elif defined(__CUDACC__)
#define UNROLLED
#else
#define UNROLLED _Pragma("GCC unroll 25")
#endif

// a * b + c, fused on the GPU alone: not for results that must be the same bytes on both.
PORTABLE float mul_add(float a, float b, float c) {
#if defined(__CUDA_ARCH__) || defined(CUDA_SHIM)
    return fmaf(a, b, c);
#else
    return a * b + c;
#endif
}

// These two are one instruction on each back end. A NaN in `a` gives `b`; of two zeros with
// different signs, either may come out.
PORTABLE float lesser(float a, float b) {
#ifdef __CUDA_ARCH__
    return fminf(a, b);
#else
    return a < b ? a : b;
#endif
}

PORTABLE float greater(float a, float b) {
#ifdef __CUDA_ARCH__
    return fmaxf(a, b);
#else
    return a > b ? a : b;
#endif
}

// NaN gives `least`.
PORTABLE float clamp_float(float value, float least, float most) {
    return lesser(greater(value, least), most);
}

// For a position from -0.5 on. Unlike lround(), it vectorises.
PORTABLE int nearest_index(float position) {
    const float from_edge = position + 0.5f;
    return (int)from_edge;
}

PORTABLE int min_int(int a, int b) {
    return a < b ? a : b;
}

PORTABLE int max_int(int a, int b) {
    return a > b ? a : b;
}

PORTABLE int clamp_int(int value, int least, int most) {
    return min_int(max_int(value, least), most);
}

// Mirrors about the first and last index. Whatever `index` is, the result is in [0, count).
PORTABLE int mirror_index(int index, int count) {
    const int distance = max_int(index, -index);
    return max_int(min_int(distance, 2 * (count - 1) - distance), 0);
}

// For a value that is not negative.
PORTABLE int divide_up(int value, int divisor) {
    return (value + divisor - 1) / divisor;
}

PORTABLE int round_up(int value, int multiple) {
    return divide_up(value, multiple) * multiple;
}

// Where (x, y) lies in an array with `stride` elements a row.
PORTABLE size_t pixel_index(int x, int y, int stride) {
    return (size_t)y * (size_t)stride + (size_t)x;
}
