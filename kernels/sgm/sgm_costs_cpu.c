// Hamming distances between census words, which the right view holds in planes of 4 bits.
#include "kernels/sgm/spans_cpu.h"

#ifdef __AVX2__

// Row n holds the distance from n to every 4-bit value, ready for a byte shuffle.
#define BITS(n) (((n)&1) + ((n) >> 1 & 1) + ((n) >> 2 & 1) + ((n) >> 3))
#define FOUR(n, m)                                                                                 \
    BITS((n) ^ (m)), BITS((n) ^ ((m) + 1)), BITS((n) ^ ((m) + 2)), BITS((n) ^ ((m) + 3))
#define ROW(n)                                                                                     \
    { FOUR(n, 0), FOUR(n, 4), FOUR(n, 8), FOUR(n, 12) }
#define ROWS(n) ROW(n), ROW((n) + 1), ROW((n) + 2), ROW((n) + 3)
static const _Alignas(16) uint8_t DISTANCES[16][16] = {ROWS(0), ROWS(4), ROWS(8), ROWS(12)};

PORTABLE void pixel_costs(const uint8_t *right, size_t plane_stride, int planes, uint32_t left,
                          size_t levels, uint8_t *restrict costs) {
    __m256i tables[8];
    for (int p = 0; p < planes; p++)
        tables[p] = _mm256_broadcastsi128_si256(
            _mm_load_si128((const __m128i *)DISTANCES[left >> 4 * p & 15]));
    for (size_t level = 0; level < levels; level += SGM_CPU_VECTOR) {
        __m256i sum = _mm256_setzero_si256();
        for (int p = 0; p < planes; p++) {
            const __m256i bits =
                _mm256_loadu_si256((const __m256i *)(right + p * plane_stride + level));
            sum = _mm256_add_epi8(sum, _mm256_shuffle_epi8(tables[p], bits));
        }
        _mm256_store_si256((__m256i *)(costs + level), sum);
    }
}

#else

PORTABLE void pixel_costs(const uint8_t *right, size_t plane_stride, int planes, uint32_t left,
                          size_t levels, uint8_t *restrict costs) {
    for (size_t level = 0; level < levels; level++) {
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
}

#endif

PORTABLE void hamming_costs(const Paths *paths, Span span, int planes, size_t levels,
                            uint8_t *restrict costs) {
    const SgmCpuBuffers cpu = paths->cpu;
    const uint8_t *right =
        cpu.right_census + pixel_index(cpu.origin, span.y * planes, cpu.right_stride);
    const uint32_t *left = cpu.left_census + pixel_index(0, span.y, paths->width);
    for (ptrdiff_t x = span.left; x < span.right; x++, costs += levels)
        pixel_costs(right - x, (size_t)cpu.right_stride, planes, left[x], levels, costs);
}

// Matches outside the right image, and levels past the last disparity.
static void correct_costs(const Paths *paths, Span span, uint8_t *restrict costs) {
    const int count = paths->params.disparities, shift = paths->params.min_disparity;
    const int levels = paths->cpu.levels, neutral = neutral_cost(paths->params.census);
    if (count == levels && span.left - shift >= count - 1 && span.right - shift <= paths->width)
        return;
    for (int x = span.left; x < span.right; x++, costs += levels) {
        const int first_inside = clamp_int(x - shift + 1 - paths->width, 0, count);
        const int end_inside = clamp_int(x - shift + 1, 0, count);
        if (first_inside > 0)
            memset(costs, neutral, (size_t)first_inside);
        if (end_inside < count)
            memset(costs + end_inside, neutral, (size_t)(count - end_inside));
        if (count < levels)
            memset(costs + count, PADDING_COST, (size_t)(levels - count));
    }
}

void CPU_STAGE(span_costs)(const Paths *paths, Span span, uint8_t *costs) {
    if (paths->cpu.planes == 6)
        WITH_CONSTANT_LEVELS(paths, hamming_costs(paths, span, 6, levels, costs));
    else
        WITH_CONSTANT_LEVELS(paths, hamming_costs(paths, span, 8, levels, costs));
    correct_costs(paths, span, costs);
}
