// Carries a flow field to another size: bilinear, with pixel centres aligned and edges repeated.
// It does not filter, so it is meant for enlarging. Both back ends give the same bytes.
#pragma once

#include "kernels/device/stage.h"
#include "kernels/shared/flow_resize_math.h"

typedef struct {
    FlowResize resize;
    FlowVector *target; // width x height, packed
    int width, height;
    const FlowVector *added; // optional: a field like `target`, which it may be
} FlowResizeJob;

DECLARE_STAGE(flow_resize, FlowResizeJob)
