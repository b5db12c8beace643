#include "kernels/features/features.h"

const FeaturesParams FEATURES_DEFAULT = {
    .count = 5000,
    .radius = 3,
    .levels = 8,
    .scale = 1.2f,
    .threshold = 10,
    .harris_k = 0.04f,
    .harris_window = 5,
    .patch = 31,
    .detector = FEATURES_HARRIS,
    .taper = true,
};

const FeaturesParams FEATURES_CLASSIC = {
    .count = 5000,
    .radius = 15,
    .levels = 8,
    .scale = 1.2f,
    .threshold = 20,
    .harris_k = 0.04f,
    .harris_window = 7,
    .patch = 31,
    .detector = FEATURES_FAST,
};

static bool is_odd_size(int size, int most) {
    return size >= 3 && size <= most && size % 2 == 1;
}

bool features_check_params(const FeaturesParams *params, Error *error) {
    if (params->count < 0)
        return error_set(error, "the count must not be negative");
    if (params->radius < 0 || params->radius > FEATURES_MAX_RADIUS)
        return error_set(error, "the radius must be from 0 to %d", FEATURES_MAX_RADIUS);
    if (params->levels < 1 || params->levels > FEATURES_MAX_LEVELS)
        return error_set(error, "there must be from 1 to %d levels", FEATURES_MAX_LEVELS);
    if (!(params->scale > 1 && params->scale <= 2))
        return error_set(error, "the scale must be above 1 and at most 2");
    if (!(params->threshold >= 0 && params->threshold <= 255))
        return error_set(error, "the threshold must be from 0 to 255");
    if (!(params->harris_k >= 0 && params->harris_k <= 0.25f))
        return error_set(error, "Harris's k must be from 0 to 0.25");
    if (!is_odd_size(params->harris_window, FEATURES_MAX_WINDOW))
        return error_set(error, "the Harris window must be odd and from 3 to %d, not %d",
                         FEATURES_MAX_WINDOW, params->harris_window);
    if (!is_odd_size(params->patch, FEATURES_MAX_PATCH))
        return error_set(error, "the patch must be odd and from 3 to %d, not %d",
                         FEATURES_MAX_PATCH, params->patch);
    return true;
}
