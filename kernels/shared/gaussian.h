// Gaussian weights, for the filters that a plan works out on the host.
#pragma once

#include "kernels/shared/portable.h"

// 1 at the centre, also for a `sigma` of 0.
static inline double gaussian_weight(int distance, double sigma) {
    return distance == 0 ? 1 : exp(-0.5 * distance * distance / (sigma * sigma));
}

// The sum of weight * distance^power over 2 radius + 1 taps; a power of 0 gives their total.
static inline double gaussian_moment(int radius, double sigma, int power) {
    double sum = 0;
    for (int i = -radius; i <= radius; i++)
        sum += pow(i, power) * gaussian_weight(i, sigma);
    return sum;
}
