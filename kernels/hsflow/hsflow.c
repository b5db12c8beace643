#include "kernels/hsflow/hsflow.h"

#include "common/base/image.h"
#include "common/base/memory.h"
#include "kernels/hsflow/robust/robust.h"
#include "kernels/hsflow/textbook/textbook.h"
#include "kernels/shared/flow_ladder.h"

#include <stdlib.h>

const HsflowParams HSFLOW_DEFAULT = {
    .scheme = HSFLOW_ROBUST,
    .alpha = 1.6f,
    .levels = PYRAMID_MAX_LEVELS,
    .min_side = 4,
    .warps = 4,
    .fine_warps = 1,
    .iterations = 10,
    .noise = 3,
    .search = 3,
    .propagations = 2,
    .robust_levels = 3,
};

const HsflowParams HSFLOW_ACCURATE = {
    .scheme = HSFLOW_ROBUST,
    .alpha = 1.6f,
    .levels = PYRAMID_MAX_LEVELS,
    .min_side = 4,
    .warps = 4,
    .iterations = 10,
    .noise = 3,
    .search = 3,
    .propagations = 4,
    .robust_levels = 3,
    .edge_median = true,
};

const HsflowParams HSFLOW_CLASSIC = {
    .scheme = HSFLOW_TEXTBOOK,
    .alpha = 0.2f,
    .levels = 5,
    .min_side = 8,
    .warps = 3,
    .iterations = 500,
    .noise = 3,
};

typedef struct {
    Device *device;
    HsflowParams params; // with `levels` clamped
    FlowLayout layout;
    void *memory;
    Pyramid pyramids[FLOW_MOST_SLOTS];
    FlowLadder ladder;
    FlowVector *odd_flow; // the even levels work in the caller's field
    TextbookScheme textbook;
    RobustScheme robust;
} Hsflow;

static void lay_out(void *context, Arena *arena) {
    Hsflow *plan = context;
    const int count = plan->params.levels;
    for (int slot = 0; slot < plan->layout.slots; slot++)
        pyramid_lay_out(&plan->pyramids[slot], arena, (int)plan->layout.width,
                        (int)plan->layout.height, count);
    const PyramidLevel *levels = plan->pyramids[0].levels;
    plan->ladder.count = count;
    for (int k = 0; k < count; k++) {
        plan->ladder.rungs[k] = (FlowRung){.width = levels[k].width, .height = levels[k].height};
        if (k + 1 < count)
            plan->ladder.rungs[k].from_coarser =
                flow_resize_doubled(NULL, levels[k + 1].width, levels[k + 1].height);
    }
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

static bool check(const void *context, Error *error) {
    const HsflowParams *params = context;
    if (params->scheme == HSFLOW_TEXTBOOK &&
        (params->search || params->propagations || params->robust_levels || params->edge_median))
        return error_set(error, "the textbook scheme of -p classic has no search, propagations, "
                                "robust-levels or edge-median");
    return error_check_range("alpha", params->alpha, HSFLOW_LEAST_ALPHA, HSFLOW_MOST_ALPHA,
                             error) &&
           error_check_range("levels", params->levels, 1, HSFLOW_MOST_LEVELS, error) &&
           error_check_range("min-side", params->min_side, HSFLOW_LEAST_MIN_SIDE, IMAGE_MAX_SIDE,
                             error) &&
           error_check_range("warps", params->warps, 1, HSFLOW_MOST_WARPS, error) &&
           error_check_range("fine-warps", params->fine_warps, 0, HSFLOW_MOST_WARPS, error) &&
           error_check_range("iterations", params->iterations, 1, HSFLOW_MOST_ITERATIONS, error) &&
           error_check_range("noise", params->noise, HSFLOW_LEAST_NOISE, HSFLOW_MOST_NOISE,
                             error) &&
           error_check_range("search", params->search, 0, HSFLOW_MOST_SEARCH, error) &&
           error_check_range("propagations", params->propagations, 0, HSFLOW_MOST_PROPAGATIONS,
                             error) &&
           error_check_range("robust-levels", params->robust_levels, 0, HSFLOW_MOST_LEVELS, error);
}

static void *create(Device *device, const void *context, const FlowLayout *layout, Error *error) {
    const HsflowParams *params = context;
    if (!check(params, error) || !image_check_size(layout->width, layout->height, error))
        return NULL;
    Hsflow *plan = memory_allocate(1, sizeof *plan, error);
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
    Hsflow *plan = context;
    if (plan)
        device_free(plan->device, plan->memory);
    free(plan);
}

static void prepare(void *context, int slot, const Frame *frame) {
    const Hsflow *plan = context;
    pyramid_build(plan->device, &plan->pyramids[slot], frame);
    if (plan->params.scheme == HSFLOW_ROBUST)
        robust_prepare(&plan->robust, plan->device, &plan->params, slot, &plan->pyramids[slot]);
}

static int warps_on_level(const HsflowParams *params, int level) {
    return params->fine_warps > 0 ? min_int(params->fine_warps << level, params->warps)
                                  : params->warps;
}

static void estimate(void *context, const FlowPair *pair) {
    Hsflow *plan = context;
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

const FlowMethod HSFLOW_METHOD = {check, create, destroy, prepare, estimate};
