// A median over 5x5 taps, two pixels apart, weighted by how much each looks like the centre.
// Matching windows drag an object's disparity past its outline; this gives those pixels back. It
// replaces only a value that is over a pixel from the median, so fine detail stays and most pixels
// need just the test. Weights are whole numbers, so their sums are exact.
#pragma once

#include "kernels/sgm/sgm_stages.h"

enum {
    EDGE_TAPS = 25,
    EDGE_TAP_SPACING = 2,
    EDGE_REACH = 2 * EDGE_TAP_SPACING,
    EDGE_GREY_STEP = 20, // from which a tap has no weight
    EDGE_NO_GREY = 1000, // of an unknown pixel, which so has no weight
};

// Two arrays of one layout, at the centre pixel.
typedef struct {
    const float *disparity, *grey;
    int stride;
} EdgeWindow;

// For a pixel of the image. Outside it, the arrays hold SGM_UNKNOWN and EDGE_NO_GREY.
PORTABLE void edge_load(const SgmFilterJob *job, int x, int y, float *disparity, float *grey) {
    *disparity = job->disparity[pixel_index(x, y, job->width)];
    const int level = grey_level(view_sample(&job->views, job->views.left, x, y));
    *grey = (float)(*disparity == SGM_UNKNOWN ? (int)EDGE_NO_GREY : level);
}

PORTABLE float tap_weight(EdgeWindow window, int offset) {
    return greater(0, (float)EDGE_GREY_STEP - fabsf(window.grey[offset] - window.grey[0]));
}

PORTABLE int tap_offset(EdgeWindow window, int tap) {
    return EDGE_TAP_SPACING * ((tap / 5 - 2) * window.stride + tap % 5 - 2);
}

// False for an unknown pixel.
PORTABLE bool is_outlier(EdgeWindow window) {
    const float low = window.disparity[0] - 1, high = window.disparity[0] + 1;
    float total = 0, below = 0, above = 0;
    UNROLLED
    for (int tap = 0; tap < EDGE_TAPS; tap++) {
        const int offset = tap_offset(window, tap);
        const float weight = tap_weight(window, offset);
        total += weight;
        below += window.disparity[offset] < low ? weight : 0;
        above += window.disparity[offset] > high ? weight : 0;
    }
    return (2 * below >= total) | (2 * above > total);
}

// The least value that, with those under it, holds half the weight.
PORTABLE float weighted_median(EdgeWindow window) {
    enum { PADDED_TAPS = 32 }; // whole vectors
    float values[PADDED_TAPS] = {0}, passed[PADDED_TAPS] = {0}, total = 0, median = SGM_UNKNOWN;
    UNROLLED
    for (int tap = 0; tap < EDGE_TAPS; tap++)
        values[tap] = window.disparity[tap_offset(window, tap)];
    UNROLLED
    for (int tap = 0; tap < EDGE_TAPS; tap++) {
        const int offset = tap_offset(window, tap);
        const float value = window.disparity[offset], weight = tap_weight(window, offset);
        total += weight;
        for (int i = 0; i < PADDED_TAPS; i++)
            passed[i] += value <= values[i] ? weight : 0;
    }
    for (int i = 0; i < EDGE_TAPS; i++)
        median = lesser(median, 2 * passed[i] >= total ? values[i] : SGM_UNKNOWN);
    return median;
}

PORTABLE void edge_store(const SgmFilterJob *job, size_t index, EdgeWindow window, bool outlier) {
    job->spare[index] = outlier ? weighted_median(window) : window.disparity[0];
    if (outlier && job->confidence)
        job->confidence[index] = 0;
}
