// The filter that makes a level of any scale from the frame.
#pragma once

#include "kernels/shared/flow_resize_math.h"

// A level samples the blurred frame between pixels. Blur and interpolation together are one
// filter of 2 radius + 2 taps, from `radius` before the first of the two pixels.
PORTABLE int shrink_tap_count(int radius) {
    return 2 * radius + 2;
}

// `blur` has a zero before and after its weights.
PORTABLE float shrink_weight(const float *blur, int tap, float share) {
    return mul_add(share, blur[tap] - blur[tap + 1], blur[tap + 1]);
}
