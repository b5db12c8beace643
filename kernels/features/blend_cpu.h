// blend_samples() for whole vectors of samples.
#pragma once

#include "kernels/features/features_math.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

static inline int16_t lane_weight(int weight) {
    return (int16_t)(weight << (15 - BLEND_BITS));
}

// For a lane_weight(), in the form that compilers turn into one rounding multiplication of 16-bit
// lanes.
static inline LevelSample blend_lanes(LevelSample first, LevelSample second, int16_t weight) {
    const int16_t difference = (int16_t)(second - first);
    return (LevelSample)(first + (int16_t)(((difference * weight >> 14) + 1) >> 1));
}

// May run on to the next multiple of LEVEL_PADDING.
static inline void blend_runs(const LevelSample *firsts, const LevelSample *seconds, int weight,
                              int count, LevelSample *restrict blended) {
#ifdef __AVX2__ // GCC misses that form where the weight is the same in all lanes
    const __m256i weights = _mm256_set1_epi16(lane_weight(weight));
    for (int i = 0; i < count; i += sizeof(__m256i) / sizeof *blended) {
        const __m256i first = _mm256_loadu_si256((const __m256i *)(firsts + i));
        const __m256i second = _mm256_loadu_si256((const __m256i *)(seconds + i));
        const __m256i step = _mm256_mulhrs_epi16(_mm256_sub_epi16(second, first), weights);
        _mm256_storeu_si256((__m256i *)(blended + i), _mm256_add_epi16(first, step));
    }
#else
    for (int i = 0; i < count; i++)
        // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): it takes patches to have no rows
        blended[i] = blend_lanes(firsts[i], seconds[i], lane_weight(weight));
#endif
}
