// Neighbouring pixels whose scattered reads are made together.
#pragma once

#include "kernels/farneback/expand_math.h"

enum { GROUP = 8 };

// A tile's rows are too short for the hardware to fetch ahead.
static inline void prefetch_axes(const AxisTerms *group) {
    __builtin_prefetch(group);
    __builtin_prefetch((const char *)group + GROUP / 2 * sizeof *group);
}

#ifdef __AVX2__
#include <immintrin.h>

typedef struct {
    __m256 x, y;
} Pairs;

// Each register holds two pairs in each half.
static inline Pairs split_pairs(__m256 first, __m256 second) {
    return (Pairs){_mm256_shuffle_ps(first, second, _MM_SHUFFLE(2, 0, 2, 0)),
                   _mm256_shuffle_ps(first, second, _MM_SHUFFLE(3, 1, 3, 1))};
}

static inline Pairs load_flows(const FlowVector *flows) {
    return split_pairs(_mm256_loadu2_m128(&flows[4].u, &flows[0].u),
                       _mm256_loadu2_m128(&flows[6].u, &flows[2].u));
}

static inline __m128 load_two_pairs(const float *low, const float *high) {
    return _mm_loadh_pi(_mm_castsi128_ps(_mm_loadu_si64(low)), (const __m64 *)high);
}

// The floats at `stride` times each index, and those after them.
static inline Pairs gather_pairs(const float *values, ptrdiff_t stride, const int *indices) {
    __m128 two[4];
    for (ptrdiff_t k = 0; k < 4; k++)
        two[k] =
            load_two_pairs(values + stride * indices[2 * k], values + stride * indices[2 * k + 1]);
    return split_pairs(_mm256_set_m128(two[2], two[0]), _mm256_set_m128(two[3], two[1]));
}
#endif
