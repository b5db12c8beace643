// Per-pixel rules of the cross-check, the speckle filter and the fill.
#pragma once

#include "kernels/sgm/sgm_stages.h"

PORTABLE bool views_agree(const SgmParams *params, int left, float right) {
    return fabsf((float)left - right) <= (float)params->lr_tolerance;
}

// Whether the masks leave left pixel (x, y) its disparity.
PORTABLE bool match_is_kept(const SgmFilterJob *job, int x, int y, float disparity) {
    const SgmViews *views = &job->views;
    if (disparity == SGM_UNKNOWN || (views->mask && !views->mask[pixel_index(x, y, job->width)]))
        return false;
    if (!views->right_mask)
        return true;
    const int right_x = x - whole_disparity(disparity);
    return right_x < 0 || right_x >= job->width ||
           views->right_mask[pixel_index(right_x, y, job->width)];
}

// False where either is unknown.
PORTABLE bool same_region(float a, float b, float step) {
    return fabsf(a - b) <= step;
}

PORTABLE void forget_pixel(const SgmFilterJob *job, size_t index) {
    job->disparity[index] = SGM_UNKNOWN;
    if (job->confidence)
        job->confidence[index] = 0;
}

// Once the rows are filled into `spare`, each is known throughout or not at all. -1 for none.
PORTABLE int nearest_filled_row(const SgmFilterJob *job, int y) {
    for (int distance = 0; distance < job->height; distance++) {
        const int above = max_int(y - distance, 0), below = min_int(y + distance, job->height - 1);
        if (job->spare[pixel_index(0, above, job->width)] != SGM_UNKNOWN)
            return above;
        if (job->spare[pixel_index(0, below, job->width)] != SGM_UNKNOWN)
            return below;
    }
    return -1;
}

PORTABLE void copy_filled_pixel(const SgmFilterJob *job, int x, int y, int source_row) {
    const size_t index = pixel_index(x, y, job->width);
    if (job->views.mask && !job->views.mask[index])
        return;
    job->disparity[index] = source_row >= 0 ? job->spare[pixel_index(x, source_row, job->width)]
                                            : (float)job->params.min_disparity;
}
