// A separable 5x5 median of u and of v, with the edges repeated: the median of five columns'
// medians. It removes stray vectors and keeps motion edges as the full median does, at a fifth of
// the work. Both back ends give the same bytes.
#pragma once

#include "kernels/device/stage.h"
#include "kernels/shared/flow_vector.h"

enum { FLOW_MEDIAN_RADIUS = 2 };

typedef struct {
    const FlowVector *source;
    FlowVector *target; // not `source`
    int width, height;
} FlowMedianJob;

DECLARE_STAGE(flow_median, FlowMedianJob)
