// Where the paper leaves a width or a constant open, these are the ones that give OpenCV's result.
#include "kernels/farneback/farneback_filters.h"
#include "kernels/shared/gaussian.h"

static const double BLUR_SIDE_IN_SIGMAS = 5;
static const double WINDOW_SIGMA_PER_RADIUS = 0.3;
static const double MIN_DAMPING = 1e-30; // keeps 0 / 0 out of the solution

static double blur_sigma(double scale) {
    // The frame's own level gets the weights 1/4, 1/2, 1/4.
    return scale < 1 ? (1 / scale - 1) / 2 : sqrt(0.5 / M_LN2);
}

int farneback_blur_radius(double scale) {
    return scale < 1 ? max_int((int)lrint(BLUR_SIDE_IN_SIGMAS * blur_sigma(scale)) / 2, 1) : 1;
}

void farneback_blur_weights(double scale, float *weights) {
    const int radius = farneback_blur_radius(scale);
    const double sigma = blur_sigma(scale), total = gaussian_moment(radius, sigma, 0);
    weights[0] = weights[2 * radius + 2] = 0;
    for (int i = -radius; i <= radius; i++)
        weights[1 + radius + i] = (float)(gaussian_weight(i, sigma) / total);
}

// 1, t and t^2 - variance are orthogonal under the weights, so each term is a projection.
FitFilters farneback_fit_filters(int radius, double sigma) {
    const double total = gaussian_moment(radius, sigma, 0);
    const double variance = gaussian_moment(radius, sigma, 2) / total;
    const double curve_norm = gaussian_moment(radius, sigma, 4) / total - variance * variance;
    FitFilters filters = {.radius = radius};
    for (int i = 0; i <= radius; i++) {
        const double weight = gaussian_weight(i, sigma) / total;
        filters.mean[i] = (float)weight;
        filters.slope[i] = (float)(weight * i / variance);
        filters.curve[i] = (float)(weight * (i * i - variance) / curve_norm);
    }
    return filters;
}

Window farneback_window(int side, bool gaussian, double damping) {
    const int radius = side / 2;
    const double sigma = WINDOW_SIGMA_PER_RADIUS * radius;
    // Sums are left unscaled. The weights enter a determinant four times: two axes, two factors.
    const double total = gaussian ? gaussian_moment(radius, sigma, 0) : side;
    Window window = {.radius = radius,
                     .box = !gaussian && radius >= WINDOW_MIN_BOX_RADIUS,
                     .damping = (float)(damping * pow(total, 4) + MIN_DAMPING)};
    for (int i = 0; i <= radius; i++)
        window.weights[i] = gaussian ? (float)gaussian_weight(i, sigma) : 1;
    return window;
}
