#include "common/base/image.h"
#include "kernels/hsflow/hsflow.h"
#include "kernels/shared/pyramid.h"

const HsflowParams HSFLOW_DEFAULT = {
    .scheme = HSFLOW_ROBUST,
    .alpha = 1.6f,
    .levels = PYRAMID_MAX_LEVELS,
    .min_side = 4,
    .warps = 4,
    .fine_warps = 1,
    .iterations = 10,
    .noise = 3,
    .search = 3,
    .propagations = 2,
    .robust_levels = 3,
};

const HsflowParams HSFLOW_ACCURATE = {
    .scheme = HSFLOW_ROBUST,
    .alpha = 1.6f,
    .levels = PYRAMID_MAX_LEVELS,
    .min_side = 4,
    .warps = 4,
    .iterations = 10,
    .noise = 3,
    .search = 3,
    .propagations = 4,
    .robust_levels = 3,
    .edge_median = true,
};

const HsflowParams HSFLOW_CLASSIC = {
    .scheme = HSFLOW_TEXTBOOK,
    .alpha = 0.2f,
    .levels = 5,
    .min_side = 8,
    .warps = 3,
    .iterations = 500,
    .noise = 3,
};

bool hsflow_check_params(const void *context, Error *error) {
    const HsflowParams *params = context;
    if (params->scheme == HSFLOW_TEXTBOOK &&
        (params->search || params->propagations || params->robust_levels || params->edge_median))
        return error_set(error, "the textbook scheme of -p classic has no search, propagations, "
                                "robust-levels or edge-median");
    return error_check_range("alpha", params->alpha, HSFLOW_MIN_ALPHA, HSFLOW_MAX_ALPHA, error) &&
           error_check_range("levels", params->levels, 1, HSFLOW_MAX_LEVELS, error) &&
           error_check_range("min-side", params->min_side, HSFLOW_MIN_LEVEL_SIDE, IMAGE_MAX_SIDE,
                             error) &&
           error_check_range("warps", params->warps, 1, HSFLOW_MAX_WARPS, error) &&
           error_check_range("fine-warps", params->fine_warps, 0, HSFLOW_MAX_WARPS, error) &&
           error_check_range("iterations", params->iterations, 1, HSFLOW_MAX_ITERATIONS, error) &&
           error_check_range("noise", params->noise, HSFLOW_MIN_NOISE, HSFLOW_MAX_NOISE, error) &&
           error_check_range("search", params->search, 0, HSFLOW_MAX_SEARCH, error) &&
           error_check_range("propagations", params->propagations, 0, HSFLOW_MAX_PROPAGATIONS,
                             error) &&
           error_check_range("robust-levels", params->robust_levels, 0, HSFLOW_MAX_LEVELS, error);
}
