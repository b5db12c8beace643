// Local contrast normalisation, which frees matching from brightness and exposure, and gives faint
// texture the weight of a strong edge. With G a Gaussian blur and the edges repeated,
//
//   detail = I - G(I),   result = detail / sqrt(G(detail^2) + noise^2).
//
// Textured regions come out with a variance near 1. All back ends give the same bytes.
#pragma once

#include "kernels/device/stage.h"
#include "kernels/shared/pyramid.h"

#define CONTRAST_MIN_SIGMA 0.5
#define CONTRAST_MAX_SIGMA 4.0

enum { CONTRAST_MAX_RADIUS = 8 };

typedef struct {
    int radius;                             // 4, 6 or 8: at least two sigmas
    float weights[CONTRAST_MAX_RADIUS + 1]; // from the centre outwards
    float noise_variance;
} ContrastFilter;

BEGIN_C_API

// `noise` is in grey levels and above 0: detail fainter than it stays faint.
ContrastFilter contrast_filter(float sigma, float noise);

END_C_API

// The levels may have any sizes, the same in both pyramids, which must not overlap.
typedef struct {
    Pyramid source, target;
    ContrastFilter filter;
} ContrastJob;

DECLARE_STAGE(contrast_normalise, ContrastJob)

// The blur along one axis. `radius` should be a constant.
PORTABLE float contrast_blur(const float *weights, int radius, const float *centre, int step) {
    float sum = weights[0] * centre[0];
    UNROLLED
    for (int i = 1; i <= radius; i++)
        sum += weights[i] * (centre[-i * step] + centre[i * step]);
    return sum;
}
