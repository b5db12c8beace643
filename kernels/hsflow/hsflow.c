#include "kernels/hsflow/hsflow.h"

#include "common/base/image.h"
#include "common/base/memory.h"
#include "kernels/hsflow/hsflow_stages.h"
#include "kernels/shared/flow_resize.h"
#include "kernels/shared/pyramid.h"

#include <stdlib.h>

const HsflowParams HSFLOW_CLASSIC = {
    .alpha = 0.2f, .levels = 5, .min_side = 8, .warps = 3, .iterations = 500};

typedef struct {
    Device *device;
    HsflowParams params; // with `levels` clamped
    int width, height, slots;
    void *memory;
    Pyramid pyramids[FLOW_MOST_SLOTS];
    FlowVector *flows[2]; // of the even and of the odd levels
    HsflowConstraints constraints;
    HsflowIncrement increments[2];
    float *scratch;
} Hsflow;

static void lay_out(void *context, Arena *arena) {
    Hsflow *plan = context;
    const int width = plan->width, height = plan->height;
    for (int slot = 0; slot < plan->slots; slot++)
        pyramid_lay_out(&plan->pyramids[slot], arena, width, height, plan->params.levels);
    for (int k = 1; k < min_int(2, plan->params.levels); k++) {
        const PyramidLevel *level = &plan->pyramids[0].levels[k];
        plan->flows[k] =
            arena_take(arena, pixel_index(0, level->height, level->width), sizeof(FlowVector));
    }

    const size_t plane = pixel_index(0, height, hsflow_stride(width));
    plan->constraints.x = arena_take(arena, plane, sizeof(float));
    plan->constraints.y = arena_take(arena, plane, sizeof(float));
    plan->constraints.t = arena_take(arena, plane, sizeof(float));
    for (size_t i = 0; i < COUNT_OF(plan->increments); i++) {
        plan->increments[i].u = arena_take(arena, plane, sizeof(float));
        plan->increments[i].v = arena_take(arena, plane, sizeof(float));
    }

    const size_t linearise = hsflow_linearise_scratch(width), solve = HSFLOW_SOLVE_SCRATCH;
    plan->scratch = arena_take(arena, device_worker_count(plan->device),
                               (linearise > solve ? linearise : solve) * sizeof(float));
}

static bool check(const void *context, Error *error) {
    const HsflowParams *params = context;
    if (!(params->alpha >= (float)HSFLOW_LEAST_ALPHA && params->alpha <= (float)HSFLOW_MOST_ALPHA))
        return error_set(error, "alpha must be from %g to %g", HSFLOW_LEAST_ALPHA,
                         HSFLOW_MOST_ALPHA);
    if (params->levels < 1 || params->warps < 1)
        return error_set(error, "levels and warps must be at least 1");
    if (params->min_side < HSFLOW_LEAST_MIN_SIDE)
        return error_set(error, "the shortest side must be at least %d", HSFLOW_LEAST_MIN_SIDE);
    if (params->iterations < 1 || params->iterations > HSFLOW_MOST_ITERATIONS)
        return error_set(error, "iterations must be from 1 to %d", HSFLOW_MOST_ITERATIONS);
    return true;
}

static void *create(Device *device, const void *context, const FlowLayout *layout, Error *error) {
    const HsflowParams *params = context;
    const size_t width = layout->width, height = layout->height;
    if (!check(params, error) || !image_check_size(width, height, error))
        return NULL;
    Hsflow *plan = memory_allocate(1, sizeof *plan, error);
    if (!plan)
        return NULL;
    *plan = (Hsflow){.device = device,
                     .params = *params,
                     .width = (int)width,
                     .height = (int)height,
                     .slots = layout->slots};
    plan->params.levels = pyramid_count_levels(plan->width, plan->height, params->min_side,
                                               min_int(params->levels, PYRAMID_MAX_LEVELS));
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
    Hsflow *plan = context;
    pyramid_build(plan->device, &plan->pyramids[slot], frame);
}

// Zero on the coarsest level; elsewhere the flow of the level before.
static void start_level(const Hsflow *plan, int k) {
    const PyramidLevel *level = &plan->pyramids[0].levels[k];
    FlowVector *flow = plan->flows[k % 2];
    if (k == plan->params.levels - 1) {
        device_fill(plan->device, flow, 0,
                    pixel_index(0, level->height, level->width) * sizeof *flow);
        return;
    }
    const PyramidLevel *coarser = level + 1;
    const FlowResizeJob prolong = {
        flow_resize_doubled(plan->flows[(k + 1) % 2], coarser->width, coarser->height), flow,
        level->width, level->height};
    flow_resize(plan->device, &prolong);
}

static void refine_level(const Hsflow *plan, const PyramidLevel *earlier, const PyramidLevel *later,
                         FlowVector *flow) {
    const HsflowLineariseJob linearise = {.earlier = earlier->samples,
                                          .later = later->samples,
                                          .flow = flow,
                                          .width = earlier->width,
                                          .height = earlier->height,
                                          .alpha = plan->params.alpha,
                                          .constraints = plan->constraints,
                                          .scratch = plan->scratch};
    const HsflowSolveJob solve = {.constraints = plan->constraints,
                                  .width = earlier->width,
                                  .height = earlier->height,
                                  .iterations = plan->params.iterations,
                                  .flow = flow,
                                  .increments = {plan->increments[0], plan->increments[1]},
                                  .scratch = plan->scratch};
    for (int warp = 0; warp < plan->params.warps; warp++) {
        hsflow_linearise(plan->device, &linearise);
        hsflow_solve(plan->device, &solve);
    }
}

static void estimate(void *context, const FlowPair *pair) {
    Hsflow *plan = context;
    plan->flows[0] = pair->flow;
    for (int k = plan->params.levels - 1; k >= 0; k--) {
        start_level(plan, k);
        refine_level(plan, &plan->pyramids[pair->from_slot].levels[k],
                     &plan->pyramids[pair->to_slot].levels[k], plan->flows[k % 2]);
    }
}

const FlowMethod HSFLOW_METHOD = {check, create, destroy, prepare, estimate};
