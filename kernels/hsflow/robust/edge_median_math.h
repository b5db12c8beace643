// A weighted median over a diamond of 13 pixels, three apart.
#pragma once

#include "kernels/hsflow/robust/robust_stages.h"

enum { DIAMOND_TAPS = 13, DIAMOND_SPACING = 3, DIAMOND_REACH = 2 * DIAMOND_SPACING };

// Four arrays of one layout, at the centre pixel.
typedef struct {
    const float *u, *v, *grey, *trust;
    int stride;
} Diamond;

// From the differences between a pixel's opposite neighbours.
PORTABLE float vector_trust(float u_across, float v_down) {
    const float convergence_scale = 0.3f;
    const float convergence = lesser(u_across + v_down, 0) * (0.5f / convergence_scale);
    const float doubt = 1 + convergence * convergence;
    return 1 / (doubt * doubt);
}

// The taps are the pixels with x + y even in a square of 5x5, turned by 45 degrees.
PORTABLE int diamond_offset(int tap, int stride) {
    const int a = 2 * tap % 5 - 2, b = 2 * tap / 5 - 2;
    return DIAMOND_SPACING * ((a - b) / 2 * stride + (a + b) / 2);
}

// The least value that, with those under it, holds half the weight. Never a negative zero.
PORTABLE float diamond_median(const float *centre, int stride, const float *weights, float total) {
    float values[DIAMOND_TAPS], median = INFINITY;
    UNROLLED
    for (int tap = 0; tap < DIAMOND_TAPS; tap++)
        values[tap] = centre[diamond_offset(tap, stride)];
    UNROLLED
    for (int tap = 0; tap < DIAMOND_TAPS; tap++) {
        float passed = 0;
        UNROLLED
        for (int other = 0; other < DIAMOND_TAPS; other++)
            passed += values[other] <= values[tap] ? weights[other] : 0;
        median = lesser(median, 2 * passed >= total ? values[tap] : INFINITY);
    }
    return median + 0.0f;
}

PORTABLE FlowVector edge_median_at(Diamond diamond) {
    const float grey_scale = 7;
    float weights[DIAMOND_TAPS], total = 0;
    UNROLLED
    for (int tap = 0; tap < DIAMOND_TAPS; tap++) {
        const int offset = diamond_offset(tap, diamond.stride);
        const float step = (diamond.grey[offset] - diamond.grey[0]) * (1 / grey_scale);
        weights[tap] = diamond.trust[offset] / (1 + step * step);
        total += weights[tap];
    }
    const FlowVector median = {diamond_median(diamond.u, diamond.stride, weights, total),
                               diamond_median(diamond.v, diamond.stride, weights, total)};
    return median;
}

// What a tile holds for a pixel, which may lie outside the level.
PORTABLE void edge_median_load(const EdgeMedianJob *job, int at_x, int at_y, float *u, float *v,
                               float *grey, float *trust) {
    const int width = job->fields.width, height = job->fields.height;
    const int x = clamp_int(at_x, 0, width - 1), y = clamp_int(at_y, 0, height - 1);
    const FlowVector *flow = job->fields.source + pixel_index(x, y, width);
    *u = flow->u;
    *v = flow->v;
    *grey = job->grey[pixel_index(x, y, width)];
    *trust = vector_trust(flow[x < width - 1].u - flow[-(x > 0)].u,
                          flow[y < height - 1 ? width : 0].v - flow[y > 0 ? -width : 0].v);
}
