// Medians by minima and maxima, with no branch. A zero may come out with either sign: adding 0 to
// the last median taken makes it the same everywhere.
#pragma once

#include "kernels/shared/portable.h"

PORTABLE float median_of_3(float a, float b, float c) {
    return greater(lesser(a, b), lesser(greater(a, b), c));
}

// Neither the least nor the greatest of four values can be the median of five.
PORTABLE float median_of_5(float a, float b, float c, float d, float e) {
    return median_of_3(greater(lesser(a, b), lesser(c, d)), lesser(greater(a, b), greater(c, d)),
                       e);
}

// Of three values from each of three rows.
PORTABLE float median_of_9(const float *a, const float *b, const float *c) {
    const float low =
        greater(greater(lesser(lesser(a[0], b[0]), c[0]), lesser(lesser(a[1], b[1]), c[1])),
                lesser(lesser(a[2], b[2]), c[2]));
    const float high =
        lesser(lesser(greater(greater(a[0], b[0]), c[0]), greater(greater(a[1], b[1]), c[1])),
               greater(greater(a[2], b[2]), c[2]));
    const float middle = median_of_3(median_of_3(a[0], b[0], c[0]), median_of_3(a[1], b[1], c[1]),
                                     median_of_3(a[2], b[2], c[2]));
    return median_of_3(low, middle, high);
}
