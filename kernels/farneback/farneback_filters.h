// The weights that the stages apply, worked out on the host when a plan is made.
#pragma once

#include "kernels/farneback/window_math.h"

// The blur before sampling a level that is `scale` times the frame's size.
int farneback_blur_radius(double scale);

// Writes its 2 radius + 1 weights between two zeros.
void farneback_blur_weights(double scale, float *weights);

static inline size_t farneback_blur_count(int radius) {
    return 2 * (size_t)radius + 3;
}

FitFilters farneback_fit_filters(int radius, double sigma);

// `damping` is for a window whose weights sum to 1.
Window farneback_window(int side, bool gaussian, double damping);
