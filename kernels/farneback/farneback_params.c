#include "common/base/image.h"
#include "kernels/farneback/farneback.h"
#include "kernels/shared/contrast.h"

const FarnebackParams FARNEBACK_DEFAULT = {
    .levels = FARNEBACK_MAX_LEVELS,
    .min_side = 8,
    .scale = 0.5f,
    .cascade = true,
    .contrast_sigma = 2,
    .noise = 3,
    .poly_n = 3,
    .poly_sigma = 1,
    .window = 7,
    .iterations = 2,
    .extra_iterations = 1,
    .inertia = 0.006f,
    .skip_outside = true,
    .propagations = 2,
    .reach = 12,
    .median = true,
};

const FarnebackParams FARNEBACK_CLASSIC = {
    .levels = 6,
    .min_side = 32,
    .scale = 0.5f,
    .noise = 3,
    .poly_n = 5,
    .poly_sigma = 1.1f,
    .window = 13,
    .iterations = 10,
    .damping = 0.001f,
    .reach = 12,
};

static bool check_preparation(const FarnebackParams *params, Error *error) {
    return error_check_range("levels", params->levels, 1, FARNEBACK_MAX_LEVELS, error) &&
           error_check_range("min-side", params->min_side, FARNEBACK_MIN_LEVEL_SIDE, IMAGE_MAX_SIDE,
                             error) &&
           error_check_range("scale", params->scale, FARNEBACK_MIN_SCALE, FARNEBACK_MAX_SCALE,
                             error) &&
           (params->contrast_sigma == 0 ||
            error_check_range("contrast-sigma, unless 0,", params->contrast_sigma,
                              CONTRAST_MIN_SIGMA, CONTRAST_MAX_SIGMA, error)) &&
           error_check_range("noise", params->noise, FARNEBACK_MIN_NOISE, FARNEBACK_MAX_NOISE,
                             error) &&
           error_check_range("poly-n", params->poly_n, 1, FARNEBACK_MAX_POLY_N, error) &&
           error_check_range("poly-sigma", params->poly_sigma, FARNEBACK_MIN_POLY_SIGMA,
                             FARNEBACK_MAX_POLY_SIGMA, error);
}

static bool check_estimation(const FarnebackParams *params, Error *error) {
    const int most = FARNEBACK_MAX_ITERATIONS;
    return error_check_range("window", params->window, 1, FARNEBACK_MAX_WINDOW, error) &&
           (params->window % 2 == 1 ||
            error_set(error, "window must be odd, not %d", params->window)) &&
           error_check_range("iterations", params->iterations, 1, most, error) &&
           error_check_range("extra-iterations", params->extra_iterations, 0, most, error) &&
           error_check_range("damping", params->damping, 0, FARNEBACK_MAX_WEIGHT, error) &&
           error_check_range("inertia", params->inertia, 0, FARNEBACK_MAX_WEIGHT, error) &&
           error_check_range("propagations", params->propagations, 0, most, error) &&
           error_check_range("reach", params->reach, 1, FARNEBACK_MAX_REACH, error);
}

bool farneback_check_params(const void *params, Error *error) {
    return check_preparation(params, error) && check_estimation(params, error);
}
