// A separable 5x5 median of u and of v, with the edges repeated: the median of five columns'
// medians. It removes stray vectors and keeps motion edges as the full median does, at a fifth of
// the work. Both back ends give the same bytes.
#pragma once

#include "kernels/device/stage.h"
#include "kernels/shared/flow_resize_math.h"

enum { FLOW_MEDIAN_RADIUS = 2 };

typedef struct {
    const FlowVector *source;
    FlowVector *target; // not `source`
    int width, height;
} FlowMedianJob;

DECLARE_STAGE(flow_median, FlowMedianJob)

// Neither the least nor the greatest of four values can be the median of five. Adding 0 to the
// last one taken makes the sign of a zero the same everywhere.
PORTABLE float median_of_5(float a, float b, float c, float d, float e) {
    return median_of_3(greater(lesser(a, b), lesser(c, d)), lesser(greater(a, b), greater(c, d)),
                       e);
}
