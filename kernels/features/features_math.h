// The per-pixel maths of both back ends: resampling, FAST, Harris and the angle.
#pragma once

#include "kernels/features/features.h"

PORTABLE LevelSample sample_from_deep(float grey) {
    const float low_cut = grey > 0 ? grey : 0;
    // NOLINTNEXTLINE(bugprone-incorrect-roundings): it is not negative, and this vectorises
    return (LevelSample)((low_cut < 255 ? low_cut : 255) * LEVEL_GREY_STEP + 0.5f);
}

// Where the pixel centres of a level lie along one axis of a larger one, with 32 fraction bits.
typedef struct {
    uint64_t first, step;
} Resampling;

enum { BLEND_BITS = 8, BLEND_ONE = 1 << BLEND_BITS };

PORTABLE Resampling resampling_between(int larger, int smaller) {
    const uint64_t one = (uint64_t)1 << 32, half_weight = one >> (BLEND_BITS + 1);
    const uint64_t step = one * (uint64_t)larger / (uint64_t)smaller;
    const Resampling resampling = {(step - one) / 2 + half_weight, step};
    return resampling;
}

// The first of the two samples to blend. The second is past the end only where it has no weight.
PORTABLE int resampling_index(Resampling resampling, int at) {
    return (int)((resampling.first + resampling.step * (uint64_t)at) >> 32);
}

PORTABLE int resampling_weight(Resampling resampling, int at) {
    const uint32_t fraction = (uint32_t)resampling.first + (uint32_t)resampling.step * (uint32_t)at;
    return (int)(fraction >> (32 - BLEND_BITS));
}

PORTABLE LevelSample blend_samples(int first, int second, int weight) {
    return (LevelSample)(first + (((second - first) * weight + BLEND_ONE / 2) >> BLEND_BITS));
}

// What the FAST score works on: two neighbouring samples on a GPU, one for the CPU's vectoriser.
#if defined(__CUDACC__) || defined(CUDA_SHIM)
#define FAST_FUNCTION static __device__ __forceinline__
typedef unsigned FastLanes;
FAST_FUNCTION FastLanes fast_min(FastLanes a, FastLanes b) {
    return __vminu2(a, b);
}
FAST_FUNCTION FastLanes fast_max(FastLanes a, FastLanes b) {
    return __vmaxu2(a, b);
}
#else
#define FAST_FUNCTION PORTABLE
typedef LevelSample FastLanes;
FAST_FUNCTION FastLanes fast_min(FastLanes a, FastLanes b) {
    return a < b ? a : b;
}
FAST_FUNCTION FastLanes fast_max(FastLanes a, FastLanes b) {
    return a > b ? a : b;
}
#endif

enum { FAST_RADIUS = 3, FAST_RING = 16 };

// The ring as an initialiser, given a macro that reads the sample at (dx, dy).
#define FAST_RING_OF(at)                                                                           \
    {                                                                                              \
        at(0, -3), at(1, -3), at(2, -2), at(3, -1), at(3, 0), at(3, 1), at(2, 2), at(1, 3),        \
            at(0, 3), at(-1, 3), at(-2, 2), at(-3, 1), at(-3, 0), at(-3, -1), at(-2, -2),          \
            at(-1, -3)                                                                             \
    }

FAST_FUNCTION FastLanes fast_extreme(bool greatest, FastLanes a, FastLanes b) {
    return greatest ? fast_max(a, b) : fast_min(a, b);
}

// The floor of the brightest arc of nine or, where `dark`, the ceiling of the darkest; `centre`
// where no arc passes that. Arcs go in twos, which share eight samples.
FAST_FUNCTION FastLanes fast_best_arc(const FastLanes *ring, FastLanes centre, bool dark) {
    enum { PAIRS = FAST_RING / 2 };
    FastLanes twos[PAIRS], fours[PAIRS], best = centre;
    for (int i = 0; i < PAIRS; i++)
        twos[i] = fast_extreme(dark, ring[2 * i], ring[2 * i + 1]);
    for (int i = 0; i < PAIRS; i++)
        fours[i] = fast_extreme(dark, twos[i], twos[(i + 1) % PAIRS]);
    for (int i = 0; i < PAIRS; i++) {
        const FastLanes eight = fast_extreme(dark, fours[i], fours[(i + 2) % PAIRS]);
        const FastLanes ninth = fast_extreme(!dark, ring[(2 * i + FAST_RING - 1) % FAST_RING],
                                             ring[(2 * i + 8) % FAST_RING]);
        best = fast_extreme(!dark, best, fast_extreme(dark, eight, ninth));
    }
    return best;
}

// By how much nine neighbours on the ring are all brighter, or all darker, than the centre.
// Neither difference is negative, so packed lanes do not borrow from each other.
FAST_FUNCTION FastLanes fast_score(const FastLanes *ring, FastLanes centre) {
    return fast_max((FastLanes)(fast_best_arc(ring, centre, false) - centre),
                    (FastLanes)(centre - fast_best_arc(ring, centre, true)));
}

// Whether the middle of three rows of scores is a corner.
PORTABLE bool fast_is_peak(const LevelSample *above, const LevelSample *at,
                           const LevelSample *below, LevelSample threshold) {
    return (*at > threshold) & (*at > above[-1]) & (*at > above[0]) & (*at > above[1]) &
           (*at > at[-1]) & (*at >= at[1]) & (*at >= below[-1]) & (*at >= below[0]) &
           (*at >= below[1]);
}

// Sums of products of Sobel slopes. For the same bits everywhere, each column of the window is
// summed downwards, and then the columns from left to right.
typedef struct {
    float xx, xy, yy;
} SlopeSums;

PORTABLE float harris_response(SlopeSums sums, int window, float k) {
    const float sobel_gain = 8.0f * LEVEL_WHITE;
    const float to_mean = 1 / (sobel_gain * sobel_gain * (float)(window * window));
    const float xx = sums.xx * to_mean, xy = sums.xy * to_mean, yy = sums.yy * to_mean;
    return xx * yy - xy * xy - k * (xx + yy) * (xx + yy);
}

PORTABLE bool patch_holds(int dx, int dy, int radius) {
    return dx * dx + dy * dy <= radius * (radius + 1);
}

// The direction of (x, y) in degrees, in [0, 360) and good to 1e-4. The libraries' atan2f() differ
// between back ends, so this folds the angle to within 22.5 degrees and sums the Taylor series.
PORTABLE float direction_degrees(int x, int y) {
    const float tan_22_5 = 0.41421356f, degrees_per_radian = 57.29578f;
    if (x == 0 && y == 0)
        return 0;
    const float across = fabsf((float)x), down = fabsf((float)y);
    const float slope = across < down ? across / down : down / across;
    const float t = slope > tan_22_5 ? (slope - 1) / (slope + 1) : slope;
    float series = 0;
    for (int power = 13; power > 0; power -= 2)
        series = 1 / (float)power - t * t * series;
    float angle = degrees_per_radian * t * series + (slope > tan_22_5 ? 45.0f : 0.0f);
    angle = across < down ? 90 - angle : angle;
    angle = x < 0 ? 180 - angle : angle;
    angle = y < 0 ? 360 - angle : angle;
    return angle < 360 ? angle : 0;
}
