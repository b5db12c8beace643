// The length of a vector. hypot() would tie a build to glibc 2.35, which Enterprise Linux 9 lacks.
#pragma once

#include <math.h>

static inline double length_of(double x, double y) {
    return sqrt(x * x + y * y);
}
