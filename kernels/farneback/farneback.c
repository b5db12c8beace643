#include "kernels/farneback/farneback.h"

#include "common/base/image.h"
#include "common/base/memory.h"
#include "kernels/farneback/farneback_filters.h"
#include "kernels/farneback/farneback_stages.h"
#include "kernels/shared/flow_resize.h"

#include <stdlib.h>

const FarnebackParams FARNEBACK_CLASSIC = {
    .levels = 6,
    .min_side = 32,
    .scale = 0.5f,
    .window = 13,
    .gaussian = false,
    .iterations = 10,
    .poly_n = 5,
    .poly_sigma = 1.1f,
};

typedef struct {
    Device *device;
    FarnebackParams params;
    Window window;
    ShrinkJob pyramid; // all but the frame's samples
    int slot_count;
    ExpandJob slots[FLOW_MOST_SLOTS];
    float *blurs[FARNEBACK_MAX_LEVELS];
    FlowVector *flows[2]; // each step reads one and writes the other; the last writes the first
    float *update_scratch;
    void *memory;
} Farneback;

static bool check_range(const char *name, double value, double least, double most, Error *error) {
    // Bounds are rounded as the parameters were.
    return (value >= (float)least && value <= (float)most) ||
           error_set(error, "%s must be from %g to %g, not %g", name, least, most, value);
}

static bool check(const void *context, Error *error) {
    const FarnebackParams *params = context;
    return check_range("levels", params->levels, 1, FARNEBACK_MAX_LEVELS, error) &&
           check_range("min-side", params->min_side, FARNEBACK_LEAST_MIN_SIDE, IMAGE_MAX_SIDE,
                       error) &&
           check_range("scale", params->scale, FARNEBACK_LEAST_SCALE, FARNEBACK_MAX_SCALE, error) &&
           check_range("window", params->window, 1, FARNEBACK_MAX_WINDOW, error) &&
           check_range("iterations", params->iterations, 1, FARNEBACK_MAX_ITERATIONS, error) &&
           check_range("poly-n", params->poly_n, 1, FARNEBACK_MAX_POLY_N, error) &&
           check_range("poly-sigma", params->poly_sigma, FARNEBACK_LEAST_POLY_SIGMA,
                       FARNEBACK_MAX_POLY_SIGMA, error) &&
           (params->window % 2 == 1 ||
            error_set(error, "window must be odd, not %d", params->window));
}

static double level_scale(const FarnebackParams *params, int level) {
    return pow(params->scale, level);
}

static void choose_levels(ShrinkJob *pyramid, const FarnebackParams *params) {
    const int width = pyramid->frame.width, height = pyramid->frame.height;
    for (int i = 0; i < params->levels; i++) {
        const double scale = level_scale(params, i);
        if (i > 0 && min_int(width, height) * scale < params->min_side)
            break;
        ShrinkLevel *level = &pyramid->levels[pyramid->level_count++];
        level->width = (int)lrint(width * scale);
        level->height = (int)lrint(height * scale);
        level->step_x = (float)width / (float)level->width;
        level->step_y = (float)height / (float)level->height;
        level->blur_radius = farneback_blur_radius(scale);
    }
}

static void lay_out_level(Farneback *plan, int index, Arena *arena) {
    ShrinkLevel *level = &plan->pyramid.levels[index];
    const int width = level->width, height = level->height;
    level->blur = plan->blurs[index] =
        arena_take(arena, farneback_blur_count(level->blur_radius), sizeof(float));
    if (device_is_gpu(plan->device))
        level->squat =
            arena_take(arena, pixel_index(0, height, plan->pyramid.frame.width), sizeof(float));
    level->image = arena_take(arena, pixel_index(0, height, width), sizeof(float));
    for (int slot = 0; slot < plan->slot_count; slot++) {
        ExpandLevel *fitted = &plan->slots[slot].levels[index];
        *fitted = (ExpandLevel){.width = width, .height = height, .image = level->image};
        const size_t capacity = expansion_capacity(width, height);
        fitted->expansion.axes = arena_take(arena, capacity, sizeof(AxisTerms));
        fitted->expansion.xy = arena_take(arena, capacity, sizeof(float));
    }
}

static void lay_out(void *context, Arena *arena) {
    Farneback *plan = context;
    ShrinkJob *pyramid = &plan->pyramid;
    const int width = pyramid->frame.width, height = pyramid->frame.height;
    for (int i = 0; i < pyramid->level_count; i++)
        lay_out_level(plan, i, arena);
    plan->flows[1] = arena_take(arena, pixel_index(0, height, width), sizeof(FlowVector));
    const int widest_blur = pyramid->levels[pyramid->level_count - 1].blur_radius;
    pyramid->scratch = arena_take(
        arena, device_worker_count(plan->device) * shrink_scratch_count(width, widest_blur),
        sizeof(float));
    plan->update_scratch =
        arena_take(arena, update_scratch_count(plan->device, width, height, plan->window.radius),
                   sizeof(float));
}

static bool upload_blur(Farneback *plan, int level, Error *error) {
    const size_t count = farneback_blur_count(plan->pyramid.levels[level].blur_radius);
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
    Farneback *plan = context;
    if (plan && plan->memory)
        device_free(plan->device, plan->memory);
    free(plan);
}

static void *create(Device *device, const void *context, const FlowLayout *layout, Error *error) {
    const FarnebackParams *params = context;
    const size_t width = layout->width, height = layout->height;
    if (!check(params, error) || !image_check_size(width, height, error))
        return NULL;
    Farneback *plan = memory_allocate(1, sizeof *plan, error);
    if (!plan)
        return NULL;
    plan->device = device;
    plan->params = *params;
    plan->slot_count = layout->slots;
    plan->window = farneback_window(params->window, params->gaussian);
    plan->pyramid.frame = (Frame){.width = (int)width, .height = (int)height};
    choose_levels(&plan->pyramid, params);
    for (int slot = 0; slot < plan->slot_count; slot++) {
        plan->slots[slot].filters = farneback_fit_filters(params->poly_n, params->poly_sigma);
        plan->slots[slot].level_count = plan->pyramid.level_count;
    }

    plan->memory = device_allocate_arena(device, lay_out, plan, error);
    bool ready = plan->memory != NULL;
    for (int i = 0; ready && i < plan->pyramid.level_count; i++)
        ready = upload_blur(plan, i, error);
    if (!ready) {
        destroy(plan);
        return NULL;
    }
    return plan;
}

static void prepare(void *context, int slot, const Frame *frame) {
    Farneback *plan = context;
    ShrinkJob pyramid = plan->pyramid;
    pyramid.frame = *frame;
    farneback_shrink(plan->device, &pyramid);
    farneback_expand(plan->device, &plan->slots[slot]);
}

// A level starts from the flow of the one above it, and the coarsest from rest.
static void start_level(Farneback *plan, int index, const FlowVector *coarse, FlowVector *flow) {
    const ShrinkLevel *level = &plan->pyramid.levels[index];
    if (index == plan->pyramid.level_count - 1) {
        device_fill(plan->device, flow, 0,
                    pixel_index(0, level->height, level->width) * sizeof *flow);
        return;
    }
    const ShrinkLevel *above = level + 1;
    FlowResizeJob job = {
        flow_resize_between(coarse, above->width, above->height, level->width, level->height), flow,
        level->width, level->height};
    job.resize.gain_u = job.resize.gain_v = 1 / plan->params.scale;
    flow_resize(plan->device, &job);
}

static void estimate(void *context, const FlowPair *pair) {
    Farneback *plan = context;
    plan->flows[0] = pair->flow;
    const int level_count = plan->pyramid.level_count, iterations = plan->params.iterations;
    int current = level_count * (1 + iterations) % 2; // so that the last step writes flows[0]
    for (int index = level_count - 1; index >= 0; index--) {
        start_level(plan, index, plan->flows[current], plan->flows[1 - current]);
        current = 1 - current;

        const ExpandLevel *from = &plan->slots[pair->from_slot].levels[index];
        UpdateJob job = {.width = from->width,
                         .height = from->height,
                         .from = from->expansion,
                         .to = plan->slots[pair->to_slot].levels[index].expansion,
                         .scratch = plan->update_scratch,
                         .window = plan->window};
        for (int i = 0; i < iterations; i++, current = 1 - current) {
            job.flow = plan->flows[current];
            job.updated = plan->flows[1 - current];
            farneback_update(plan->device, &job);
        }
    }
}

const FlowMethod FARNEBACK_METHOD = {check, create, destroy, prepare, estimate};
