#include "kernels/sgm/sgm.h"

const SgmParams SGM_DEFAULT = {
    .disparities = 128,
    .census = SGM_CENSUS_5X5_GRADIENT,
    .paths = SGM_PATHS_4,
    .p1 = 16,
    .p2 = 125,
    .edge_gain = 0.2f,
    .uniqueness = 0.95f,
    .subpixel = SGM_SUBPIXEL_EQUIANGULAR,
    .median = true,
    .lr_tolerance = 1,
    .speckle_size = 100,
    .speckle_step = 1,
    .edge_median = true,
};

const SgmParams SGM_CLASSIC = {
    .disparities = 128,
    .census = SGM_CENSUS_SYMMETRIC_9X7,
    .paths = SGM_PATHS_8,
    .p1 = 10,
    .p2 = 120,
    .uniqueness = 0.95f,
    .subpixel = SGM_SUBPIXEL_PARABOLA,
    .median = true,
    .lr_tolerance = 1,
    .speckle_step = 1,
};

bool sgm_check_params(const SgmParams *params, Error *error) {
    if (params->disparities < 1 || params->disparities > SGM_MAX_DISPARITIES)
        return error_set(error, "%d disparities are outside 1 to %d", params->disparities,
                         SGM_MAX_DISPARITIES);
    if (params->p1 < 0 || params->p2 > SGM_MAX_PENALTY)
        return error_set(error, "the penalties must lie within 0 to %d", SGM_MAX_PENALTY);
    return params->p1 <= params->p2 ||
           error_set(error, "p1 (%d) must not be above p2 (%d)", params->p1, params->p2);
}
