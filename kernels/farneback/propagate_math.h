// Propagation: a pixel's terms say how badly each candidate's vector matches.
#pragma once

#include "kernels/farneback/window_math.h"

enum { OWN, LEFT, RIGHT, ABOVE, BELOW };

PORTABLE int candidate_shift_x(int candidate, int reach) {
    return (candidate == RIGHT ? reach : 0) - (candidate == LEFT ? reach : 0);
}

PORTABLE int candidate_shift_y(int candidate, int reach) {
    return (candidate == BELOW ? reach : 0) - (candidate == ABOVE ? reach : 0);
}

// The pixel whose vector a candidate offers to (x, y).
PORTABLE int candidate_pixel(int candidate, int x, int y, int reach, int width, int height) {
    return clamp_int(y + candidate_shift_y(candidate, reach), 0, height - 1) * width +
           clamp_int(x + candidate_shift_x(candidate, reach), 0, width - 1);
}

PORTABLE int nearest_pixel(Place place, int width, int height) {
    const Place inside = clamp_place(place, last_place(width, height));
    return nearest_index(inside.y) * width + nearest_index(inside.x);
}

// The start of AxisTerms.
typedef struct __attribute__((aligned(8), may_alias)) {
    float x, y;
} Slope;

PORTABLE Slope slope_at(Expansion expansion, ptrdiff_t index) {
    return *(const Slope *)&expansion.axes[index];
}

// Leaving the level costs this share of the slope, as a fair match does: it is neither sought nor
// shunned.
#define LEAVING_SHARE 0.4f

PORTABLE float mismatch(Expansion first, Expansion second, int x, int y, FlowVector flow, int width,
                        int height) {
    const Place start = {(float)x, (float)y}, end = move_place(start, flow);
    const Slope from = slope_at(first, y * width + x);
    const Slope to = slope_at(second, nearest_pixel(end, width, height));
    return distance_to_edge(end, last_place(width, height)) >= 0
               ? fabsf(from.x - to.x) + fabsf(from.y - to.y)
               : LEAVING_SHARE * (fabsf(from.x) + fabsf(from.y));
}

// The first of the least.
PORTABLE int best_candidate(Terms sum) {
    int best = OWN;
    float least = sum.values[OWN];
    UNROLLED
    for (int candidate = LEFT; candidate < TERM_COUNT; candidate++) {
        best = sum.values[candidate] < least ? candidate : best;
        least = lesser(sum.values[candidate], least);
    }
    return best;
}

// Slopes at whole pixels cannot judge between close vectors, and choosing between them by chance
// would let the least change in a frame show in its flow.
PORTABLE FlowVector accept_offer(FlowVector own, FlowVector best) {
    const float least_gap = 1;
    const bool apart = fabsf(best.u - own.u) + fabsf(best.v - own.v) > least_gap;
    const FlowVector taken = {apart ? best.u : own.u, apart ? best.v : own.v};
    return taken;
}
