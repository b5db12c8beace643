// One step of a path:
//   to[d] = cost[d] + min(from[d], from[d - 1] + P1, from[d + 1] + P1, least + P2) - least,
// where `least` is the smallest of `from`. With a P2 of 0 that is the cost, and `from` is not read.
#include "kernels/sgm/spans_cpu.h"

#include <stdlib.h>

#define DEFINE_STEP(name, Cell, CELL_MAX)                                                          \
    PORTABLE void name(const void *from, const uint8_t *restrict costs, size_t count, int p1,      \
                       int p2, void *to) {                                                         \
        Cell last[SGM_MAX_DISPARITIES + 2], least = CELL_MAX;                                      \
        for (size_t d = 0; d < count; d++) {                                                       \
            const Cell cell = p2 > 0 ? ((const Cell *)from)[d] : 0;                                \
            last[d + 1] = cell;                                                                    \
            least = cell < least ? cell : least;                                                   \
        }                                                                                          \
        last[0] = last[count + 1] = (Cell)((CELL_MAX)-p1);                                         \
        for (size_t d = 0; d < count; d++) {                                                       \
            const Cell beside = (Cell)((last[d] < last[d + 2] ? last[d] : last[d + 2]) + p1);      \
            const Cell rise = (Cell)((beside < last[d + 1] ? beside : last[d + 1]) - least);       \
            ((Cell *)to)[d] = (Cell)(costs[d] + (rise < (Cell)p2 ? rise : (Cell)p2));              \
        }                                                                                          \
    }

DEFINE_STEP(step_words, int16_t, INT16_MAX)

#ifdef __AVX2__

PORTABLE __m256i least_in_all_bytes(__m256i bytes) {
    __m128i half = _mm_min_epu8(_mm256_castsi256_si128(bytes), _mm256_extracti128_si256(bytes, 1));
    half = _mm_min_epu8(half, _mm_srli_epi16(half, 8));
    return _mm256_broadcastb_epi8(_mm_minpos_epu16(half));
}

// Works on the padding too, which saturation keeps at its maximum. Neighbours come from
// registers: an unaligned load of what the last step stored would stall.
PORTABLE void step_vectors(const __m256i *from, const __m256i *restrict costs, size_t vectors,
                           int p1, int p2, __m256i *to) {
    if (__builtin_expect(p2 == 0, false)) {
        for (size_t i = 0; i < vectors; i++)
            to[i] = costs[i];
        return;
    }
    const __m256i small_step = _mm256_set1_epi8((char)p1), jump = _mm256_set1_epi8((char)p2);
    const __m256i guard = _mm256_set1_epi8(-1);
    __m256i here = from[0], least = here;
    for (size_t i = 1; i < vectors; i++)
        least = _mm256_min_epu8(least, from[i]);
    least = least_in_all_bytes(least);

    __m256i lower_seam = _mm256_permute2x128_si256(guard, here, 0x21);
    for (size_t i = 0; i < vectors; i++) {
        const __m256i next = i + 1 < vectors ? from[i + 1] : guard;
        const __m256i upper_seam = _mm256_permute2x128_si256(here, next, 0x21);
        const __m256i beside = _mm256_min_epu8(_mm256_alignr_epi8(here, lower_seam, 15),
                                               _mm256_alignr_epi8(upper_seam, here, 1));
        const __m256i best = _mm256_min_epu8(here, _mm256_adds_epu8(beside, small_step));
        to[i] = _mm256_adds_epu8(costs[i], _mm256_min_epu8(_mm256_sub_epi8(best, least), jump));
        lower_seam = upper_seam;
        here = next;
    }
}

#else
DEFINE_STEP(step_bytes, uint8_t, UINT8_MAX)
#endif

// Copied out of Paths, as a store of bytes would otherwise force the compiler to reload them.
typedef struct {
    size_t levels, count, state_size;
    int p1;
    bool wide;
    const uint16_t *penalties;
} Stepper;

PORTABLE Stepper make_stepper(const Paths *paths, size_t levels, bool wide) {
    return (Stepper){levels,
                     (size_t)paths->params.disparities,
                     wide ? 2 * levels : levels,
                     paths->params.p1,
                     wide,
                     paths->penalties};
}

PORTABLE void step(Stepper stepper, const char *from, const uint8_t *costs, int p2, char *to) {
    if (stepper.wide)
        step_words(from, costs, stepper.count, stepper.p1, p2, to);
    else
#ifdef __AVX2__
        step_vectors((const __m256i *)from, (const __m256i *)costs, stepper.levels / SGM_CPU_VECTOR,
                     stepper.p1, p2, (__m256i *)to);
#else
        step_bytes(from, costs, stepper.count, stepper.p1, p2, to);
#endif
}

PORTABLE void advance_span(const Paths *paths, Stepper stepper, Span span, int dx, int dy,
                           const uint8_t *costs, const char *from, char *to) {
    const bool follows_row = (unsigned)(span.y - dy) < (unsigned)paths->height;
    const size_t from_width = follows_row ? (size_t)paths->width : 0;
    const uint16_t *guide = paths->cpu.guide + pixel_index(0, span.y, paths->width);
    const uint16_t *from_guide = follows_row ? guide - dy * paths->width : guide;
    for (ptrdiff_t x = span.left; x < span.right; x++) {
        const int p2 = (size_t)(x - dx) < from_width
                           ? stepper.penalties[abs(guide[x] - from_guide[x - dx])]
                           : 0;
        step(stepper, from, costs, p2, to);
        costs += stepper.levels;
        from += stepper.state_size;
        to += stepper.state_size;
    }
}

void CPU_STAGE(span_advance)(const Paths *paths, Span span, int dx, int dy, const uint8_t *costs,
                             const char *from, char *to) {
    if (paths->cpu.wide)
        advance_span(paths, make_stepper(paths, (size_t)paths->cpu.levels, true), span, dx, dy,
                     costs, from, to);
    else
        WITH_CONSTANT_LEVELS(paths, advance_span(paths, make_stepper(paths, levels, false), span,
                                                 dx, dy, costs, from, to));
}

// Each step waits for the one before, so the two directions take turns.
PORTABLE void advance_row(const Paths *paths, Stepper stepper, int y, const uint8_t *costs,
                          char *rightward, char *leftward) {
    const uint16_t *guide = paths->cpu.guide + pixel_index(0, y, paths->width);
    const size_t last = (size_t)paths->width - 1, size = stepper.state_size;
    step(stepper, NULL, costs, 0, rightward);
    step(stepper, NULL, costs + last * stepper.levels, 0, leftward + last * size);
    for (size_t x = 1, back = last - 1; x <= last; x++, back--) {
        step(stepper, rightward + (x - 1) * size, costs + x * stepper.levels,
             stepper.penalties[abs(guide[x] - guide[x - 1])], rightward + x * size);
        step(stepper, leftward + (back + 1) * size, costs + back * stepper.levels,
             stepper.penalties[abs(guide[back] - guide[back + 1])], leftward + back * size);
    }
}

void CPU_STAGE(row_advance)(const Paths *paths, int y, const uint8_t *costs, char *rightward,
                            char *leftward) {
    if (paths->cpu.wide)
        advance_row(paths, make_stepper(paths, (size_t)paths->cpu.levels, true), y, costs,
                    rightward, leftward);
    else
        WITH_CONSTANT_LEVELS(paths, advance_row(paths, make_stepper(paths, levels, false), y, costs,
                                                rightward, leftward));
}
