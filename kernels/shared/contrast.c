#include "kernels/shared/contrast.h"

static double bell(int distance, double sigma) {
    return exp(-0.5 * distance * distance / (sigma * sigma));
}

ContrastFilter contrast_filter(float sigma, float noise) {
    ContrastFilter filter = {.radius = clamp_int(2 * (int)ceilf(sigma), 4, CONTRAST_MAX_RADIUS),
                             .noise_variance = noise * noise};
    double total = 0;
    for (int i = -filter.radius; i <= filter.radius; i++)
        total += bell(i, sigma);
    for (int i = 0; i <= filter.radius; i++)
        filter.weights[i] = (float)(bell(i, sigma) / total);
    return filter;
}
