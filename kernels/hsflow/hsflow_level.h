// One level of one pair, as the plan hands it to a scheme.
#pragma once

#include "kernels/hsflow/hsflow.h"
#include "kernels/shared/pyramid.h"

typedef struct {
    const HsflowParams *params;
    int index; // 0 is the frame's own
    int from_slot, to_slot;
    const PyramidLevel *earlier, *later;
    int warps;
    FlowVector *flow; // refined in place
} HsflowLevel;
