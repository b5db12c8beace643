// The forward-backward check: marks the pixels that have no counterpart in the other frame. Their
// flow leaves the picture, starts or ends on a masked pixel, or is not undone by the flow that
// leads back from where it ends. All back ends give the same bytes for the same fields.
#pragma once

#include "kernels/device/stage.h"
#include "kernels/shared/flow_vector.h"

enum { FLOW_VISIBLE = 0, FLOW_OCCLUDED = 255 };

// All arrays are width x height, and packed.
typedef struct {
    const FlowVector *forward, *backward;
    const uint8_t *mask; // may be NULL
    uint8_t *occlusion;
    int width, height;
} FlowCheckJob;

DECLARE_STAGE(flow_check, FlowCheckJob)
