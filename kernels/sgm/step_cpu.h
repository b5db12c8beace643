// The two inner loops of matching: a pixel's costs, and one step of a path through it.
//
// A path's state is a cell per level. A step sets
//   to[d] = cost[d] + min(from[d], from[d - 1] + P1, from[d + 1] + P1, least + P2) - least,
// where `least` is the smallest of `from`. `to` may be `from`; with no `from` it is the costs.
#pragma once

#include "kernels/sgm/sgm_stages.h"

#include <string.h>
#ifdef __AVX2__
#include <immintrin.h>
#endif

enum { PADDING_COST = UINT8_MAX }; // past the last disparity; no step can prefer it

PORTABLE void hamming_costs(const uint8_t *right, size_t plane_stride, int planes, uint32_t left,
                            int levels, uint8_t *restrict costs) {
#ifdef __AVX2__
    // Row n holds the distance from n to every 4-bit value, ready for a byte shuffle.
#define BITS(n) (((n)&1) + ((n) >> 1 & 1) + ((n) >> 2 & 1) + ((n) >> 3))
#define FOUR(n, m)                                                                                 \
    BITS((n) ^ (m)), BITS((n) ^ ((m) + 1)), BITS((n) ^ ((m) + 2)), BITS((n) ^ ((m) + 3))
#define ROW(n)                                                                                     \
    { FOUR(n, 0), FOUR(n, 4), FOUR(n, 8), FOUR(n, 12) }
#define ROWS(n) ROW(n), ROW((n) + 1), ROW((n) + 2), ROW((n) + 3)
    static const _Alignas(16) uint8_t distances[16][16] = {ROWS(0), ROWS(4), ROWS(8), ROWS(12)};
    __m256i tables[8];
    for (int p = 0; p < planes; p++)
        tables[p] = _mm256_broadcastsi128_si256(
            _mm_load_si128((const __m128i *)distances[left >> 4 * p & 15]));
    for (int level = 0; level < levels; level += SGM_CPU_VECTOR) {
        __m256i sum = _mm256_setzero_si256();
        for (int p = 0; p < planes; p++) {
            const __m256i bits =
                _mm256_loadu_si256((const __m256i *)(right + p * plane_stride + level));
            sum = _mm256_add_epi8(sum, _mm256_shuffle_epi8(tables[p], bits));
        }
        _mm256_storeu_si256((__m256i *)(costs + level), sum);
    }
#else
    for (int level = 0; level < levels; level++) {
        uint8_t sum = 0;
        for (int p = 0; p < planes; p += 2) {
            const uint8_t *low = right + p * plane_stride;
            uint8_t bits = (uint8_t)((low[level] | low[plane_stride + level] << 4) ^ left >> 4 * p);
            bits = (uint8_t)(bits - (bits >> 1 & 0x55));
            bits = (uint8_t)((bits & 0x33) + (bits >> 2 & 0x33));
            sum = (uint8_t)(sum + ((bits + (bits >> 4)) & 0x0f));
        }
        costs[level] = sum;
    }
#endif
}

#define DEFINE_STEP(name, Cell, CELL_MAX)                                                          \
    PORTABLE void name(const Cell *from, const uint8_t *restrict costs, int count, int p1, int p2, \
                       Cell *to) {                                                                 \
        Cell last[SGM_MAX_DISPARITIES + 2], least = CELL_MAX;                                      \
        for (int d = 0; d < count; d++) {                                                          \
            const Cell cell = from ? from[d] : 0;                                                  \
            last[d + 1] = cell;                                                                    \
            least = cell < least ? cell : least;                                                   \
        }                                                                                          \
        last[0] = last[count + 1] = (Cell)(CELL_MAX - p1);                                         \
        for (int d = 0; d < count; d++) {                                                          \
            const Cell beside = (Cell)((last[d] < last[d + 2] ? last[d] : last[d + 2]) + p1);      \
            const Cell rise = (Cell)((beside < last[d + 1] ? beside : last[d + 1]) - least);       \
            to[d] = (Cell)(costs[d] + (rise < (Cell)p2 ? rise : (Cell)p2));                        \
        }                                                                                          \
    }

DEFINE_STEP(step_wide, int16_t, INT16_MAX)

#ifndef __AVX2__
DEFINE_STEP(step_narrow, uint8_t, UINT8_MAX)
#else
PORTABLE __m256i least_in_all_bytes(__m256i bytes) {
    __m128i half = _mm_min_epu8(_mm256_castsi256_si128(bytes), _mm256_extracti128_si256(bytes, 1));
    half = _mm_min_epu8(half, _mm_srli_epi16(half, 8));
    return _mm256_broadcastb_epi8(_mm_minpos_epu16(half));
}

// Works in whole vectors, with saturation keeping the padding at its maximum. Neighbours come
// from registers: an unaligned load of what the last step stored would stall.
PORTABLE void step_narrow(const uint8_t *from, const uint8_t *restrict costs, int count, int p1,
                          int p2, uint8_t *to) {
    const size_t vectors = (size_t)(count + SGM_CPU_VECTOR - 1) / SGM_CPU_VECTOR;
    if (!from) {
        memcpy(to, costs, vectors * SGM_CPU_VECTOR);
        return;
    }
    const __m256i *last = (const __m256i *)from, *cost = (const __m256i *)costs;
    const __m256i small_step = _mm256_set1_epi8((char)p1), jump = _mm256_set1_epi8((char)p2);
    const __m256i guard = _mm256_set1_epi8(-1);
    __m256i here = last[0], least = here;
    for (size_t i = 1; i < vectors; i++)
        least = _mm256_min_epu8(least, last[i]);
    least = least_in_all_bytes(least);

    __m256i lower_seam = _mm256_permute2x128_si256(guard, here, 0x21);
    for (size_t i = 0; i < vectors; i++) {
        const __m256i next = i + 1 < vectors ? last[i + 1] : guard;
        const __m256i upper_seam = _mm256_permute2x128_si256(here, next, 0x21);
        const __m256i beside = _mm256_min_epu8(_mm256_alignr_epi8(here, lower_seam, 15),
                                               _mm256_alignr_epi8(upper_seam, here, 1));
        const __m256i best = _mm256_min_epu8(here, _mm256_adds_epu8(beside, small_step));
        const __m256i rise = _mm256_min_epu8(_mm256_sub_epi8(best, least), jump);
        ((__m256i *)to)[i] = _mm256_adds_epu8(cost[i], rise);
        lower_seam = upper_seam;
        here = next;
    }
}
#endif
