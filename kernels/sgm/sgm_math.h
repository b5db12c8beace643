// Per-pixel rules of the paths and the winners. A `level` is a disparity less min_disparity.
#pragma once

#include "kernels/sgm/census_math.h"
#include "kernels/shared/frame.h"

#define SGM_UNKNOWN INFINITY

// A candidate is `summed cost << LEVEL_BITS | level`, so the least is the winner, ties going to
// the lower level. From SGM_NO_CANDIDATE up, it stands for none.
enum {
    SGM_LEVEL_BITS = 10,
    SGM_LEVEL_MASK = (1 << SGM_LEVEL_BITS) - 1,
    SGM_NO_CANDIDATE = 1 << 30
};

PORTABLE int axis_count(const SgmParams *params) {
    return params->paths == SGM_PATHS_8 ? 4 : 2;
}

PORTABLE float view_sample(const SgmViews *views, const void *view, int x, int y) {
    return grey_sample(view, views->deep, pixel_index(x, y, views->stride));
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
