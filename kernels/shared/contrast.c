#include "kernels/shared/contrast.h"
#include "kernels/shared/gaussian.h"

ContrastFilter contrast_filter(float sigma, float noise) {
    ContrastFilter filter = {.radius = clamp_int(2 * (int)ceilf(sigma), 4, CONTRAST_MAX_RADIUS),
                             .noise_variance = noise * noise};
    const double total = gaussian_moment(filter.radius, sigma, 0);
    for (int i = 0; i <= filter.radius; i++)
        filter.weights[i] = (float)(gaussian_weight(i, sigma) / total);
    return filter;
}
