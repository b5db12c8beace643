// Per-pixel rules that both back ends follow. A `level` is a disparity less min_disparity.
#pragma once

#include "kernels/sgm/sgm.h"
#include "kernels/shared/portable.h"

#define SGM_UNKNOWN INFINITY

// A candidate is `summed cost << LEVEL_BITS | level`, so the least is the winner, ties going to
// the lower level. From SGM_NO_CANDIDATE up, it stands for none.
enum {
    SGM_LEVEL_BITS = 10,
    SGM_LEVEL_MASK = (1 << SGM_LEVEL_BITS) - 1,
    SGM_NO_CANDIDATE = 1 << 30
};

enum { CENSUS_MAX_REACH_X = 4, CENSUS_MAX_REACH_Y = 3, CENSUS_MAX_BITS = 32 };

PORTABLE int census_bits(SgmCensus census) {
    return census == SGM_CENSUS_5X5             ? 24
           : census == SGM_CENSUS_SYMMETRIC_9X7 ? 31
                                                : CENSUS_MAX_BITS;
}

// A thermometer code: the Hamming distance of two grows with the difference of their slopes.
PORTABLE uint32_t gradient_bits(const float *centre, int stride) {
    const float sobel = (centre[1 - stride] - centre[-1 - stride]) + 2 * (centre[1] - centre[-1]) +
                        (centre[1 + stride] - centre[-1 + stride]);
    const float thresholds[] = {-48, -20, -8, -2.5f, 2.5f, 8, 20, 48};
    uint32_t bits = 0;
    UNROLLED
    for (int i = 0; i < 8; i++)
        bits = 2 * bits + (sobel > thresholds[i]);
    return bits;
}

// A bit for each neighbour that is brighter than the centre or, in the symmetric census, than
// the pixel opposite. `census` should be a constant.
PORTABLE uint32_t census_word(SgmCensus census, const float *centre, int stride) {
    const bool symmetric = census == SGM_CENSUS_SYMMETRIC_9X7;
    uint32_t word = census == SGM_CENSUS_5X5_GRADIENT ? gradient_bits(centre, stride) : 0;
    UNROLLED
    for (int dy = -CENSUS_MAX_REACH_Y; dy <= CENSUS_MAX_REACH_Y; dy++) {
        UNROLLED
        for (int dx = -CENSUS_MAX_REACH_X; dx <= CENSUS_MAX_REACH_X; dx++) {
            const int offset = dy * stride + dx;
            if (symmetric ? offset < 0 : offset != 0 && dx * dx <= 4 && dy * dy <= 4)
                word = 2 * word + (centre[offset] > centre[symmetric ? -offset : 0]);
        }
    }
    return word;
}

// The cost of a match outside the right image: worse than a good match and better than chance,
// so the paths carry the neighbours' disparity into the border.
PORTABLE int neutral_cost(SgmCensus census) {
    return census == SGM_CENSUS_5X5 ? 8 : census == SGM_CENSUS_5X5_GRADIENT ? 9 : 10;
}

PORTABLE int axis_count(const SgmParams *params) {
    return params->paths == SGM_PATHS_8 ? 4 : 2;
}

PORTABLE float view_sample(const SgmViews *views, const void *view, int x, int y) {
    const size_t index = pixel_index(x, y, views->stride);
    return views->deep ? ((const float *)view)[index] : (float)((const uint8_t *)view)[index];
}

PORTABLE int grey_level(float sample) {
    return (int)(sample + 0.5f); // NOLINT(bugprone-incorrect-roundings): never negative
}

// The grey level of a pixel that no path crosses. It is so far from the others that a table of
// penalties by the difference can give 0.
enum { GREY_OFF_PATHS = 511 };

// P2 between neighbours whose grey levels differ by `step`. Elsewhere a penalty of 0 stands for
// the start of a path, since it makes the recurrence forget everything before.
PORTABLE int jump_penalty(const SgmParams *params, int step) {
    return max_int(params->p1, (int)((float)params->p2 / (1 + params->edge_gain * (float)step)));
}

typedef struct {
    uint32_t best;
    uint32_t rival;   // the best candidate more than one level away
    int below, above; // summed costs of the next levels; unused at the ends of the range
} Winner;

PORTABLE float winner_disparity(const SgmParams *params, Winner winner) {
    const int level = (int)(winner.best & SGM_LEVEL_MASK);
    const int cost = (int)(winner.best >> SGM_LEVEL_BITS);
    if (params->uniqueness < 1 && winner.rival < SGM_NO_CANDIDATE &&
        (float)cost >= params->uniqueness * (float)(winner.rival >> SGM_LEVEL_BITS))
        return SGM_UNKNOWN;
    const float whole = (float)(params->min_disparity + level);
    if (params->subpixel == SGM_SUBPIXEL_NONE || level == 0 || level == params->disparities - 1)
        return whole;
    // Never 0, as a tie would have gone to the level below.
    const int rise = params->subpixel == SGM_SUBPIXEL_PARABOLA
                         ? winner.below + winner.above - 2 * cost
                         : max_int(winner.below, winner.above) - cost;
    return whole + (float)(winner.below - winner.above) / (float)(2 * rise);
}

PORTABLE float winner_confidence(Winner winner) {
    const uint32_t rival = winner.rival >> SGM_LEVEL_BITS;
    if (winner.rival >= SGM_NO_CANDIDATE)
        return 1;
    return rival == 0 ? 0 : 1 - (float)(winner.best >> SGM_LEVEL_BITS) / (float)rival;
}

// Of three values from each of three rows.
PORTABLE float median_of_9(const float *a, const float *b, const float *c) {
    const float low =
        greater(greater(lesser(lesser(a[0], b[0]), c[0]), lesser(lesser(a[1], b[1]), c[1])),
                lesser(lesser(a[2], b[2]), c[2]));
    const float high =
        lesser(lesser(greater(greater(a[0], b[0]), c[0]), greater(greater(a[1], b[1]), c[1])),
               greater(greater(a[2], b[2]), c[2]));
    const float middle = median_of_3(median_of_3(a[0], b[0], c[0]), median_of_3(a[1], b[1], c[1]),
                                     median_of_3(a[2], b[2], c[2]));
    return median_of_3(low, middle, high);
}

PORTABLE float candidate_disparity(const SgmParams *params, uint32_t candidate) {
    return candidate < SGM_NO_CANDIDATE
               ? (float)(params->min_disparity + (int)(candidate & SGM_LEVEL_MASK))
               : SGM_UNKNOWN;
}

// The whole disparity that a known sub-pixel one was fitted around.
PORTABLE int whole_disparity(float disparity) {
    const float lowered = disparity - 0.5f;
    const int truncated = (int)lowered;
    return truncated + ((float)truncated < lowered); // ceilf(), which SSE2 lacks
}

PORTABLE bool views_agree(const SgmParams *params, int left, float right) {
    return fabsf((float)left - right) <= (float)params->lr_tolerance;
}

// False where either is unknown.
PORTABLE bool same_region(float a, float b, float step) {
    return fabsf(a - b) <= step;
}
