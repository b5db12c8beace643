// Carries flow from each level of a pyramid to the next finer. A starting field is split as in a
// Laplacian pyramid: the coarsest level starts from its outline, and each finer one adds the
// detail that it can show, so what the coarse levels do not correct arrives unchanged.
#pragma once

#include "kernels/shared/flow_resize.h"

BEGIN_C_API

enum { FLOW_LADDER_MAX_RUNGS = 32 };

typedef struct {
    int width, height;
    FlowResize from_coarser; // with no source; not for the coarsest
    FlowVector *detail;      // of the starting field
} FlowRung;

// Finest first. A plan whose levels are not halved sets `count` and each rung's size and
// `from_coarser` itself.
typedef struct {
    FlowRung rungs[FLOW_LADDER_MAX_RUNGS];
    int count;
    bool has_detail; // in the current estimate
} FlowLadder;

// The rungs for a Pyramid of `count` levels.
void flow_ladder_halve(FlowLadder *ladder, int width, int height, int count);

// For a layout function, where estimates may be given a starting field; see arena.h.
void flow_ladder_lay_out(FlowLadder *ladder, Arena *arena);

// Queues the start of an estimate. `initial` is NULL or of the finest size, and is not read again.
void flow_ladder_begin(Device *device, FlowLadder *ladder, const FlowVector *initial);

// Queues the flow that a level starts from. `coarser` is not read on the coarsest level.
void flow_ladder_enter(Device *device, const FlowLadder *ladder, int level,
                       const FlowVector *coarser, FlowVector *flow);

END_C_API
