// The robust scheme. Frames are normalised in contrast and read as cubic splines. On each level,
// pixels first take a better vector from a search or from a neighbour, if there is one. Each warp
// then relaxes the whole flow and takes a median of it (Sun, Roth and Black, "Secrets of Optical
// Flow Estimation and Their Principles", 2010).
//
// Choosing between vectors would turn a difference in rounding into a different result, so nothing
// here is fused or approximated: all back ends give the same bytes.
#pragma once

#include "kernels/hsflow/hsflow_level.h"
#include "kernels/hsflow/robust/robust_stages.h"

typedef struct {
    Pyramid normalised;
    Pyramid splines[FLOW_MAX_SLOTS];
    RobustSystem system;
    FlowVector *chosen, *relaxed;
    float *scratch;
} RobustScheme;

void robust_lay_out(RobustScheme *scheme, Arena *arena, const Device *device,
                    const FlowLayout *layout, int level_count);
void robust_prepare(const RobustScheme *scheme, Device *device, const HsflowParams *params,
                    int slot, const Pyramid *pyramid);
void robust_refine(const RobustScheme *scheme, Device *device, const HsflowLevel *level);
