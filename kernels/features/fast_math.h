// The FAST detector's maths, for both back ends.
#pragma once

#include "kernels/features/features_math.h"
#include "kernels/features/features_stages.h"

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

enum { FAST_RING = 16 };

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
