// Sums the paths through one pixel, and picks its winner.
#pragma once

#include "kernels/sgm/sweep_cpu.h"

// `count` is a constant at each call, so the inner loops unroll and the outer ones vectorise.
PORTABLE void sum_paths(char *const *states, int count, bool wide, int levels,
                        uint16_t *restrict sums) {
    for (int d = 0; d < levels && wide; d++) {
        uint16_t sum = 0;
        for (int i = 0; i < count; i++)
            sum = (uint16_t)(sum + ((const int16_t *)states[i])[d]);
        sums[d] = sum;
    }
    for (int d = 0; d < levels && !wide; d++) {
        uint16_t sum = 0;
        for (int i = 0; i < count; i++)
            sum = (uint16_t)(sum + ((const uint8_t *)states[i])[d]);
        sums[d] = sum;
    }
}

// Also offers each level's candidate to the right pixel that it matches, in `votes`.
PORTABLE Winner find_winner(const uint16_t *restrict sums, int levels, uint32_t *restrict votes) {
    uint32_t best = UINT32_MAX;
    for (int d = 0; d < levels; d++) {
        const uint32_t candidate = (uint32_t)sums[d] << SGM_LEVEL_BITS | (uint32_t)d;
        best = candidate < best ? candidate : best;
        votes[d] = candidate < votes[d] ? candidate : votes[d];
    }
    const int level = (int)(best & SGM_LEVEL_MASK);
    uint16_t rival = UINT16_MAX, distance = (uint16_t)(1 - level);
    for (int d = 0; d < levels; d++, distance++) {
        const uint16_t sum = sums[d] | (distance <= 2 ? UINT16_MAX : 0);
        rival = sum < rival ? sum : rival;
    }
    return (Winner){best,
                    rival == UINT16_MAX ? SGM_NO_CANDIDATE : (uint32_t)rival << SGM_LEVEL_BITS,
                    sums[max_int(level - 1, 0)], sums[min_int(level + 1, levels - 1)]};
}
