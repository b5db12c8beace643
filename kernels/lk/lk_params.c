#include "kernels/lk/lk.h"

const LkParams LK_DEFAULT = {
    .window = 13,
    .levels = LK_MAX_LEVELS,
    .iterations = 20,
    .epsilon = 0.01f,
    .min_eigenvalue = 1e-4f,
    .robust = true,
    .min_correlation = 0.7f,
    .backward_tolerance = 0.5f,
    .retry = true,
};

const LkParams LK_CLASSIC = {
    .window = 21,
    .levels = 4,
    .iterations = 30,
    .epsilon = 0.01f,
    .min_eigenvalue = 1e-4f,
};

bool lk_check_params(const LkParams *params, Error *error) {
    if (params->window < LK_MIN_WINDOW || params->window > LK_MAX_WINDOW || params->window % 2 == 0)
        return error_set(error, "the window must be an odd number from %d to %d, not %d",
                         LK_MIN_WINDOW, LK_MAX_WINDOW, params->window);
    if (params->levels < 1 || params->levels > LK_MAX_LEVELS)
        return error_set(error, "there must be 1 to %d levels", LK_MAX_LEVELS);
    if (params->iterations < 1 || params->iterations > LK_MAX_ITERATIONS)
        return error_set(error, "there must be 1 to %d iterations", LK_MAX_ITERATIONS);
    if (!(params->epsilon >= 0 && params->min_eigenvalue >= 0))
        return error_set(error, "epsilon and the minimum eigenvalue must be 0 or more");
    if (!(params->min_correlation >= 0 && params->min_correlation <= 1))
        return error_set(error, "the minimum correlation must be from 0 to 1");
    if (!(params->backward_tolerance >= 0))
        return error_set(error, "the backward tolerance must be 0 or more");
    return true;
}
