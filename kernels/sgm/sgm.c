#include "kernels/sgm/sgm.h"

#include "common/base/image.h"
#include "common/base/memory.h"
#include "kernels/sgm/sgm_layout.h"

#include <stdlib.h>

struct SgmPlan {
    Device *device;
    SgmParams params;
    SgmShape shape;
    bool on_gpu;
    int strip_rows, band_slots;
    size_t workers;
    void *memory;
    size_t memory_bytes;
    SgmMatchJob match;
    SgmFilterJob filter;
};

static void lay_out(void *context, Arena *arena) {
    SgmPlan *plan = context;
    const SgmParams *params = &plan->params;
    const int width = plan->shape.width, height = plan->shape.height;
    const size_t pixels = pixel_index(0, height, width);
    SgmFilterJob *filter = &plan->filter;
    *filter = (SgmFilterJob){.params = *params, .width = width, .height = height};
    filter->disparity = arena_take(arena, pixels, sizeof(float));
    filter->spare = arena_take(arena, pixels, sizeof(float));
    filter->right_winners = arena_take(arena, pixels, sizeof(uint32_t));
    filter->confidence = plan->shape.confidence ? arena_take(arena, pixels, sizeof(float)) : NULL;
    filter->row_scratch =
        arena_take(arena, plan->workers * SGM_SCRATCH_ROWS, (size_t)(width + 2) * sizeof(float));

    plan->match = (SgmMatchJob){.params = *params,
                                .width = width,
                                .height = height,
                                .disparity = filter->spare,
                                .confidence = filter->confidence,
                                .right_winners = filter->right_winners};
    if (plan->on_gpu)
        plan->match.gpu = sgm_lay_out_gpu(params, width, height, plan->strip_rows, arena);
    else
        plan->match.cpu =
            sgm_lay_out_cpu(params, width, height, plan->strip_rows, plan->band_slots, arena);
    plan->memory_bytes = arena->used;
}

static size_t measure(SgmPlan *plan) {
    Arena arena = {0};
    lay_out(plan, &arena);
    return arena.used;
}

static SgmPlan describe(Device *device, const SgmParams *params, const SgmShape *shape) {
    return (SgmPlan){.device = device,
                     .params = *params,
                     .shape = *shape,
                     .on_gpu = device_is_gpu(device),
                     .workers = device_worker_count(device),
                     .band_slots = 1};
}

// Settles on the tallest strips that fit `limit`, and returns what they take; where none fit, the
// least that any take. Lower strips have more seams, so those are not the lowest.
static size_t fit_strips(SgmPlan *plan, size_t limit) {
    const int step = plan->on_gpu ? 1 : SGM_CPU_BAND_ROWS,
              tallest = round_up(plan->shape.height, step);
    const int lowest = min_int(tallest, plan->on_gpu ? 2 : plan->band_slots * step);
    size_t least = SIZE_MAX;
    for (int rows = tallest; rows >= lowest && least > limit; rows -= step) {
        plan->strip_rows = rows;
        const size_t bytes = measure(plan);
        least = bytes < least ? bytes : least;
    }
    return least;
}

size_t sgm_least_memory(Device *device, const SgmParams *params, const SgmShape *shape) {
    SgmPlan trial = describe(device, params, shape);
    return fit_strips(&trial, 0);
}

// Strips cost the CPU less than idle threads do, so those go last.
static bool fit_into_memory(SgmPlan *plan, Error *error) {
    const SgmShape *shape = &plan->shape;
    size_t limit = shape->memory_limit, needed = 0;
    if (limit == 0)
        limit = device_free_memory(plan->device) / 8 * 7; // the caller has frames and results too
    const int most_slots = min_int((int)plan->workers, divide_up(shape->height, SGM_CPU_BAND_ROWS));
    for (plan->band_slots = max_int(1, most_slots); plan->band_slots > 0; plan->band_slots--) {
        needed = fit_strips(plan, limit);
        if (needed <= limit)
            return true;
    }
    return error_set(error, "%dx%d with %d disparities needs at least %zu MiB, but there are %zu",
                     shape->width, shape->height, plan->params.disparities,
                     memory_in_mebibytes(needed), limit / MEBIBYTE);
}

SgmPlan *sgm_create(Device *device, const SgmParams *params, const SgmShape *shape, Error *error) {
    if (!sgm_check_params(params, error) ||
        !image_check_size((size_t)shape->width, (size_t)shape->height, error))
        return NULL;
    SgmPlan *plan = memory_allocate(1, sizeof *plan, error);
    if (!plan)
        return NULL;
    *plan = describe(device, params, shape);
    if (fit_into_memory(plan, error))
        plan->memory = device_allocate_arena(device, lay_out, plan, error);
    if (plan->memory)
        return plan;
    free(plan);
    return NULL;
}

void sgm_destroy(SgmPlan *plan) {
    if (plan)
        device_free(plan->device, plan->memory);
    free(plan);
}

int sgm_strip_count(const SgmPlan *plan) {
    return sgm_count_strips(plan->shape.height, plan->strip_rows, plan->on_gpu);
}

static void match_strip(const SgmPlan *plan, SgmMatchJob job, int strip, bool first_pass) {
    Device *device = plan->device;
    job.first_pass = first_pass;
    job.top = strip * sgm_strip_advance(plan->strip_rows, plan->on_gpu);
    job.rows = min_int(plan->strip_rows, job.height - job.top);
    if (!plan->on_gpu) {
        sgm_checkpoints(device, &job);
        if (!first_pass)
            sgm_bands(device, &job);
        return;
    }
    const int strips = sgm_strip_count(plan);
    job.gpu.above = strip > 0 && !first_pass ? job.gpu.seams : NULL;
    job.gpu.below =
        strip + 1 < strips ? job.gpu.seams + (size_t)(strip + 1) * job.gpu.seam_bytes : NULL;
    sgm_census(device, &job);
    sgm_aggregate(device, &job);
    if (strips > 1)
        sgm_pass_seam(
            device, &(SgmSeamJob){job, job.gpu.seams +
                                           (first_pass ? (size_t)strip * job.gpu.seam_bytes : 0)});
    if (!first_pass)
        sgm_winners(device, &job);
}

void sgm_run(SgmPlan *plan, const SgmViews *views) {
    Device *device = plan->device;
    SgmMatchJob match = plan->match;
    match.views = *views;
    if (!plan->on_gpu)
        sgm_census(device, &match);
    for (int strip = sgm_strip_count(plan) - 1; strip > 0; strip--)
        match_strip(plan, match, strip, true);
    for (int strip = 0; strip < sgm_strip_count(plan); strip++)
        match_strip(plan, match, strip, false);

    SgmFilterJob filter = plan->filter;
    filter.views = *views;
    sgm_cross_check(device, &filter);
    if (plan->params.speckle_size > 1)
        sgm_despeckle(device, &filter);
    if (plan->params.edge_median) {
        sgm_edge_median(device, &filter);
        filter.disparity = plan->filter.spare;
        filter.spare = plan->filter.disparity;
    }
    if (plan->params.fill)
        sgm_fill(device, &filter);
}

const float *sgm_disparity(const SgmPlan *plan) {
    return plan->params.edge_median ? plan->filter.spare : plan->filter.disparity;
}

const float *sgm_confidence(const SgmPlan *plan) {
    return plan->filter.confidence;
}

size_t sgm_memory_bytes(const SgmPlan *plan) {
    return plan->memory_bytes;
}
