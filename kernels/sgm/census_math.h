// The census: a word for each pixel, whose Hamming distances are the matching costs.
#pragma once

#include "kernels/sgm/sgm.h"
#include "kernels/shared/portable.h"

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
