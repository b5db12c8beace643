#include "kernels/farneback/farneback.h"

#include "common/base/image.h"
#include "common/base/memory.h"
#include "kernels/farneback/farneback_filters.h"
#include "kernels/farneback/farneback_stages.h"
#include "kernels/shared/contrast.h"
#include "kernels/shared/flow_ladder.h"
#include "kernels/shared/flow_median.h"

#include <stdlib.h>

_Static_assert((int)FARNEBACK_MAX_LEVELS <= (int)FLOW_LADDER_MAX_RUNGS, "a rung for each level");

// Inertia falls with a level's area, as coarse levels must move freely, but not so far that
// rounding decides the flow along a straight edge.
static const double MIN_INERTIA_SHARE = 1.0 / 256;

typedef struct {
    Device *device;
    FarnebackParams params;
    FlowLayout layout;
    FlowLadder ladder;                           // has the levels' count and sizes
    PyramidLevel grey[FARNEBACK_MAX_LEVELS];     // the latest frame's levels
    PyramidLevel textures[FARNEBACK_MAX_LEVELS]; // the same, as they are fitted
    ShrinkJob shrink;                            // unless halved; all but the frame's samples
    float *blurs[FARNEBACK_MAX_LEVELS];
    ContrastFilter contrast;
    ExpandJob slots[FLOW_MAX_SLOTS];
    Window window;
    FlowVector *spare_flow;
    float *window_scratch;
    void *memory;
} FarnebackPlan;

static bool is_halved(const FarnebackParams *params) {
    return params->cascade && params->scale == 0.5f;
}

static double level_scale(const FarnebackParams *params, int level) {
    return pow(params->scale, level);
}

// ---- The plan

static void choose_halved_levels(FarnebackPlan *plan, int width, int height) {
    const int count =
        pyramid_count_levels(width, height, plan->params.min_side, plan->params.levels);
    flow_ladder_halve(&plan->ladder, width, height, count);
}

static void choose_sampled_levels(FarnebackPlan *plan, int width, int height) {
    const FarnebackParams *params = &plan->params;
    plan->shrink.frame = (Frame){.width = width, .height = height};
    for (int i = 0; i < params->levels; i++) {
        const double scale = level_scale(params, i);
        if (i > 0 && min_int(width, height) * scale < params->min_side)
            break;
        ShrinkLevel *level = &plan->shrink.levels[i];
        level->width = (int)lrint(width * scale);
        level->height = (int)lrint(height * scale);
        level->step_x = (float)width / (float)level->width;
        level->step_y = (float)height / (float)level->height;
        level->blur_radius = farneback_blur_radius(scale);
        plan->ladder.rungs[i] = (FlowRung){.width = level->width, .height = level->height};
        plan->ladder.count = plan->shrink.level_count = i + 1;
    }
    for (int i = 0; i + 1 < plan->ladder.count; i++) {
        FlowRung *rung = &plan->ladder.rungs[i];
        rung->from_coarser =
            flow_resize_between(NULL, rung[1].width, rung[1].height, rung->width, rung->height);
        rung->from_coarser.gain_u = rung->from_coarser.gain_v = 1 / params->scale;
    }
}

static void lay_out_level(FarnebackPlan *plan, int index, Arena *arena) {
    const int width = plan->ladder.rungs[index].width, height = plan->ladder.rungs[index].height;
    const size_t count = pixel_index(0, height, width);
    plan->grey[index] = (PyramidLevel){arena_take(arena, count, sizeof(float)), width, height};
    plan->textures[index] = plan->grey[index];
    if (plan->params.contrast_sigma > 0)
        plan->textures[index].samples = arena_take(arena, count, sizeof(float));
    const size_t capacity = expansion_capacity(width, height);
    for (int slot = 0; slot < plan->layout.slots; slot++) {
        ExpandLevel *fitted = &plan->slots[slot].levels[index];
        *fitted = (ExpandLevel){width, height, .image = plan->textures[index].samples};
        fitted->expansion.axes = arena_take(arena, capacity, sizeof(AxisTerms));
        fitted->expansion.xy = arena_take(arena, capacity, sizeof(float));
    }
}

static void lay_out_shrink(FarnebackPlan *plan, Arena *arena) {
    ShrinkJob *shrink = &plan->shrink;
    const int width = shrink->frame.width;
    for (int i = 0; i < shrink->level_count; i++) {
        ShrinkLevel *level = &shrink->levels[i];
        level->image = plan->grey[i].samples;
        level->blur = plan->blurs[i] =
            arena_take(arena, farneback_blur_count(level->blur_radius), sizeof(float));
        if (device_is_gpu(plan->device))
            level->squat = arena_take(arena, pixel_index(0, level->height, width), sizeof(float));
    }
    const int widest_blur = shrink->levels[shrink->level_count - 1].blur_radius;
    shrink->scratch = arena_take(
        arena, device_worker_count(plan->device) * shrink_scratch_count(width, widest_blur),
        sizeof(float));
}

static void lay_out(void *context, Arena *arena) {
    FarnebackPlan *plan = context;
    const int width = (int)plan->layout.width, height = (int)plan->layout.height;
    for (int i = 0; i < plan->ladder.count; i++)
        lay_out_level(plan, i, arena);
    if (!is_halved(&plan->params))
        lay_out_shrink(plan, arena);
    if (plan->layout.has_initial)
        flow_ladder_lay_out(&plan->ladder, arena);
    plan->spare_flow = arena_take(arena, pixel_index(0, height, width), sizeof(FlowVector));
    plan->window_scratch =
        arena_take(arena, window_scratch_count(plan->device, width, height, plan->window.radius),
                   sizeof(float));
}

// Only the frame's own level can be so thin that these are read.
static void clear_padding(Device *device, const ExpandLevel *level) {
    const size_t count = pixel_index(0, level->height, level->width);
    const size_t padding = expansion_capacity(level->width, level->height) - count;
    device_fill(device, level->expansion.axes + count, 0, padding * sizeof(AxisTerms));
    device_fill(device, level->expansion.xy + count, 0, padding * sizeof(float));
}

static bool upload_blur(FarnebackPlan *plan, int level, Error *error) {
    const size_t count = farneback_blur_count(plan->shrink.levels[level].blur_radius);
    float *weights = memory_allocate(count, sizeof *weights, error);
    if (!weights)
        return false;
    farneback_blur_weights(level_scale(&plan->params, level), weights);
    device_upload(plan->device, plan->blurs[level], weights, count * sizeof *weights);
    const bool uploaded = device_wait(plan->device, error);
    free(weights);
    return uploaded;
}

static void destroy(void *context) {
    FarnebackPlan *plan = context;
    if (plan)
        device_free(plan->device, plan->memory);
    free(plan);
}

static void *create(Device *device, const void *context, const FlowLayout *layout, Error *error) {
    const FarnebackParams *params = context;
    const size_t width = layout->width, height = layout->height;
    if (!farneback_check_params(params, error) || !image_check_size(width, height, error))
        return NULL;
    FarnebackPlan *plan = memory_allocate(1, sizeof *plan, error);
    if (!plan)
        return NULL;
    plan->device = device;
    plan->params = *params;
    plan->layout = *layout;
    plan->window = farneback_window(params->window, params->gaussian, params->damping);
    if (params->contrast_sigma > 0)
        plan->contrast = contrast_filter(params->contrast_sigma, params->noise);
    if (is_halved(params))
        choose_halved_levels(plan, (int)width, (int)height);
    else
        choose_sampled_levels(plan, (int)width, (int)height);
    for (int slot = 0; slot < layout->slots; slot++) {
        plan->slots[slot].filters = farneback_fit_filters(params->poly_n, params->poly_sigma);
        plan->slots[slot].level_count = plan->ladder.count;
    }

    plan->memory = device_allocate_arena(device, lay_out, plan, error);
    bool ready = plan->memory != NULL;
    for (int slot = 0; ready && slot < layout->slots; slot++)
        clear_padding(device, &plan->slots[slot].levels[0]);
    for (int i = 0; ready && i < plan->shrink.level_count; i++)
        ready = upload_blur(plan, i, error);
    if (!ready) {
        destroy(plan);
        return NULL;
    }
    return plan;
}

// ---- A frame

// As many of the plan's levels from `first` on as a Pyramid holds.
static Pyramid pyramid_of(const FarnebackPlan *plan, const PyramidLevel *levels, int first) {
    Pyramid pyramid = {.level_count = min_int(plan->ladder.count - first, PYRAMID_MAX_LEVELS)};
    for (int i = 0; i < pyramid.level_count; i++)
        pyramid.levels[i] = levels[first + i];
    return pyramid;
}

static void prepare(void *context, int slot, const Frame *frame) {
    FarnebackPlan *plan = context;
    if (is_halved(&plan->params)) {
        const Pyramid pyramid = pyramid_of(plan, plan->grey, 0);
        pyramid_build(plan->device, &pyramid, frame);
    } else {
        ShrinkJob shrink = plan->shrink;
        shrink.frame = *frame;
        farneback_shrink(plan->device, &shrink);
    }
    if (plan->params.contrast_sigma > 0)
        for (int first = 0; first < plan->ladder.count; first += PYRAMID_MAX_LEVELS)
            contrast_normalise(plan->device, &(ContrastJob){pyramid_of(plan, plan->grey, first),
                                                            pyramid_of(plan, plan->textures, first),
                                                            plan->contrast});
    farneback_expand(plan->device, &plan->slots[slot]);
}

// ---- A pair

static int iterations_at(const FarnebackParams *params, int level) {
    return params->iterations + level * params->extra_iterations;
}

static int count_steps(const FarnebackPlan *plan) {
    const FarnebackParams *params = &plan->params;
    int steps = 0;
    for (int level = 0; level < plan->ladder.count; level++) {
        const int iterations = iterations_at(params, level);
        steps += 1 + iterations + min_int(params->propagations, iterations) + params->median;
    }
    return steps;
}

// Each step reads `job->flow` and writes `job->refined`; a swap makes its result the next one's
// input.
static void iterate(Device *device, RefineJob *job, int iterations) {
    if (iterations == 0)
        return;
    job->iterations = iterations;
    farneback_update(device, job);
    if (iterations % 2 == 1)
        swap_fields(job);
}

static void refine_flow(Device *device, const FarnebackParams *params, int level, RefineJob *job) {
    const int iterations = iterations_at(params, level);
    const int propagations = min_int(params->propagations, iterations);
    iterate(device, job, iterations - propagations);
    job->reach = params->reach;
    for (int i = 0; i < propagations; i++, job->reach = divide_up(job->reach, 2)) {
        farneback_propagate(device, job);
        swap_fields(job);
        iterate(device, job, 1);
    }
    if (params->median) {
        flow_median(device, &(FlowMedianJob){job->flow, job->refined, job->width, job->height});
        swap_fields(job);
    }
}

static void estimate(void *context, const FlowPair *pair) {
    FarnebackPlan *plan = context;
    const FarnebackParams *params = &plan->params;
    RefineJob job = {.flow = pair->flow,
                     .refined = plan->spare_flow,
                     .scratch = plan->window_scratch,
                     .skip_outside = params->skip_outside,
                     .window = plan->window};
    if (count_steps(plan) % 2 == 1) // the last must write the pair's flow
        swap_fields(&job);
    flow_ladder_begin(plan->device, &plan->ladder, pair->initial);
    for (int level = plan->ladder.count - 1; level >= 0; level--) {
        const ExpandLevel *from = &plan->slots[pair->from_slot].levels[level];
        const double area = pow(level_scale(params, level), 2);
        job.width = from->width;
        job.height = from->height;
        job.from = from->expansion;
        job.to = plan->slots[pair->to_slot].levels[level].expansion;
        job.inertia = (float)(params->inertia * fmax(area, MIN_INERTIA_SHARE));
        flow_ladder_enter(plan->device, &plan->ladder, level, job.flow, job.refined);
        swap_fields(&job);
        refine_flow(plan->device, params, level, &job);
    }
}

const FlowMethod FARNEBACK_METHOD = {farneback_check_params, create, destroy, prepare, estimate};
