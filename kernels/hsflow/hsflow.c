#include "kernels/hsflow/hsflow.h"

#include "common/base/image.h"
#include "common/base/memory.h"
#include "kernels/hsflow/robust/robust.h"
#include "kernels/hsflow/textbook/textbook.h"
#include "kernels/shared/flow_ladder.h"

#include <stdlib.h>

typedef struct {
    Device *device;
    HsflowParams params; // with `levels` clamped
    FlowLayout layout;
    void *memory;
    Pyramid pyramids[FLOW_MAX_SLOTS];
    FlowLadder ladder;
    FlowVector *odd_flow; // the even levels work in the caller's field
    TextbookScheme textbook;
    RobustScheme robust;
} HsflowPlan;

static void lay_out(void *context, Arena *arena) {
    HsflowPlan *plan = context;
    const int count = plan->params.levels;
    for (int slot = 0; slot < plan->layout.slots; slot++)
        pyramid_lay_out(&plan->pyramids[slot], arena, (int)plan->layout.width,
                        (int)plan->layout.height, count);
    const PyramidLevel *levels = plan->pyramids[0].levels;
    flow_ladder_halve(&plan->ladder, levels[0].width, levels[0].height, count);
    if (plan->layout.has_initial)
        flow_ladder_lay_out(&plan->ladder, arena);
    if (count > 1)
        plan->odd_flow = arena_take(arena, pixel_index(0, levels[1].height, levels[1].width),
                                    sizeof(FlowVector));
    if (plan->params.scheme == HSFLOW_TEXTBOOK)
        textbook_lay_out(&plan->textbook, arena, plan->device, &plan->layout);
    else
        robust_lay_out(&plan->robust, arena, plan->device, &plan->layout, count);
}

static void *create(Device *device, const void *context, const FlowLayout *layout, Error *error) {
    const HsflowParams *params = context;
    if (!hsflow_check_params(params, error) ||
        !image_check_size(layout->width, layout->height, error))
        return NULL;
    HsflowPlan *plan = memory_allocate(1, sizeof *plan, error);
    if (!plan)
        return NULL;
    plan->device = device;
    plan->params = *params;
    plan->layout = *layout;
    plan->params.levels = pyramid_count_levels((int)layout->width, (int)layout->height,
                                               params->min_side, params->levels);
    plan->memory = device_allocate_arena(device, lay_out, plan, error);
    if (plan->memory)
        return plan;
    free(plan);
    return NULL;
}

static void destroy(void *context) {
    HsflowPlan *plan = context;
    if (plan)
        device_free(plan->device, plan->memory);
    free(plan);
}

static void prepare(void *context, int slot, const Frame *frame) {
    const HsflowPlan *plan = context;
    pyramid_build(plan->device, &plan->pyramids[slot], frame);
    if (plan->params.scheme == HSFLOW_ROBUST)
        robust_prepare(&plan->robust, plan->device, &plan->params, slot, &plan->pyramids[slot]);
}

static int warps_on_level(const HsflowParams *params, int level) {
    return params->fine_warps > 0 ? min_int(params->fine_warps << level, params->warps)
                                  : params->warps;
}

static void estimate(void *context, const FlowPair *pair) {
    HsflowPlan *plan = context;
    FlowVector *flows[] = {pair->flow, plan->odd_flow};
    flow_ladder_begin(plan->device, &plan->ladder, pair->initial);
    for (int k = plan->params.levels - 1; k >= 0; k--) {
        const HsflowLevel level = {.params = &plan->params,
                                   .index = k,
                                   .from_slot = pair->from_slot,
                                   .to_slot = pair->to_slot,
                                   .earlier = &plan->pyramids[pair->from_slot].levels[k],
                                   .later = &plan->pyramids[pair->to_slot].levels[k],
                                   .warps = warps_on_level(&plan->params, k),
                                   .flow = flows[k % 2]};
        flow_ladder_enter(plan->device, &plan->ladder, k, flows[(k + 1) % 2], level.flow);
        if (plan->params.scheme == HSFLOW_TEXTBOOK)
            textbook_refine(&plan->textbook, plan->device, &level);
        else
            robust_refine(&plan->robust, plan->device, &level);
    }
}

const FlowMethod HSFLOW_METHOD = {hsflow_check_params, create, destroy, prepare, estimate};
