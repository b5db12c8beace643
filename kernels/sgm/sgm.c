#include "kernels/sgm/sgm.h"

#include "common/base/memory.h"
#include "kernels/sgm/sgm_layout.h"

#include <stdlib.h>

const SgmParams SGM_DEFAULT = {
    .disparities = 128,
    .census = SGM_CENSUS_5X5_GRADIENT,
    .paths = SGM_PATHS_4,
    .p1 = 16,
    .p2 = 125,
    .edge_gain = 0.2f,
    .uniqueness = 0.95f,
    .subpixel = SGM_SUBPIXEL_EQUIANGULAR,
    .median = true,
    .lr_tolerance = 1,
    .speckle_size = 100,
    .speckle_step = 1,
    .edge_median = true,
};

const SgmParams SGM_CLASSIC = {
    .disparities = 128,
    .census = SGM_CENSUS_SYMMETRIC_9X7,
    .paths = SGM_PATHS_8,
    .p1 = 10,
    .p2 = 120,
    .uniqueness = 0.95f,
    .subpixel = SGM_SUBPIXEL_PARABOLA,
    .median = true,
    .lr_tolerance = 1,
    .speckle_step = 1,
};

struct Sgm {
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
    Sgm *sgm = context;
    const SgmParams *params = &sgm->params;
    const int width = sgm->shape.width, height = sgm->shape.height;
    const size_t pixels = pixel_index(0, height, width);
    SgmFilterJob *filter = &sgm->filter;
    *filter = (SgmFilterJob){.params = *params, .width = width, .height = height};
    filter->disparity = arena_take(arena, pixels, sizeof(float));
    filter->spare = arena_take(arena, pixels, sizeof(float));
    filter->right_winners = arena_take(arena, pixels, sizeof(uint32_t));
    filter->confidence = sgm->shape.confidence ? arena_take(arena, pixels, sizeof(float)) : NULL;
    filter->row_scratch =
        arena_take(arena, sgm->workers * SGM_SCRATCH_ROWS, (size_t)(width + 2) * sizeof(float));

    sgm->match = (SgmMatchJob){.params = *params,
                               .width = width,
                               .height = height,
                               .disparity = filter->spare,
                               .confidence = filter->confidence,
                               .right_winners = filter->right_winners};
    if (sgm->on_gpu)
        sgm->match.gpu = sgm_lay_out_gpu(params, width, height, sgm->strip_rows, arena);
    else
        sgm->match.cpu =
            sgm_lay_out_cpu(params, width, height, sgm->strip_rows, sgm->band_slots, arena);
    sgm->memory_bytes = arena->used;
}

static size_t measure(Sgm *sgm) {
    Arena arena = {0};
    lay_out(sgm, &arena);
    return arena.used;
}

static Sgm describe(Device *device, const SgmParams *params, const SgmShape *shape) {
    return (Sgm){.device = device,
                 .params = *params,
                 .shape = *shape,
                 .on_gpu = device_is_gpu(device),
                 .workers = device_worker_count(device),
                 .band_slots = 1};
}

// Settles on the tallest strips that fit `limit`, and returns what they take; where none fit, the
// least that any take. Lower strips have more seams, so those are not the lowest.
static size_t fit_strips(Sgm *sgm, size_t limit) {
    const int step = sgm->on_gpu ? 1 : SGM_CPU_BAND_ROWS,
              tallest = round_up(sgm->shape.height, step);
    const int lowest = min_int(tallest, sgm->on_gpu ? 2 : sgm->band_slots * step);
    size_t least = SIZE_MAX;
    for (int rows = tallest; rows >= lowest && least > limit; rows -= step) {
        sgm->strip_rows = rows;
        const size_t bytes = measure(sgm);
        least = bytes < least ? bytes : least;
    }
    return least;
}

size_t sgm_least_memory(Device *device, const SgmParams *params, const SgmShape *shape) {
    Sgm trial = describe(device, params, shape);
    return fit_strips(&trial, 0);
}

// Strips cost the CPU less than idle threads do, so those go last.
static bool fit_into_memory(Sgm *sgm, Error *error) {
    const SgmShape *shape = &sgm->shape;
    size_t limit = shape->memory_limit, needed = 0;
    if (limit == 0)
        limit = device_free_memory(sgm->device) / 8 * 7; // the caller has frames and results too
    const int most_slots = min_int((int)sgm->workers, divide_up(shape->height, SGM_CPU_BAND_ROWS));
    for (sgm->band_slots = max_int(1, most_slots); sgm->band_slots > 0; sgm->band_slots--) {
        needed = fit_strips(sgm, limit);
        if (needed <= limit)
            return true;
    }
    return error_set(error, "%dx%d with %d disparities needs at least %zu MiB, but there are %zu",
                     shape->width, shape->height, sgm->params.disparities,
                     memory_in_mebibytes(needed), limit / MEBIBYTE);
}

bool sgm_check_params(const SgmParams *params, Error *error) {
    if (params->disparities < 1 || params->disparities > SGM_MAX_DISPARITIES)
        return error_set(error, "%d disparities are outside 1 to %d", params->disparities,
                         SGM_MAX_DISPARITIES);
    if (params->p1 < 0 || params->p2 > SGM_MAX_PENALTY)
        return error_set(error, "the penalties must lie within 0 to %d", SGM_MAX_PENALTY);
    return params->p1 <= params->p2 ||
           error_set(error, "p1 (%d) must not be above p2 (%d)", params->p1, params->p2);
}

Sgm *sgm_create(Device *device, const SgmParams *params, const SgmShape *shape, Error *error) {
    Sgm *sgm = sgm_check_params(params, error) ? memory_allocate(1, sizeof *sgm, error) : NULL;
    if (!sgm)
        return NULL;
    *sgm = describe(device, params, shape);
    if (fit_into_memory(sgm, error))
        sgm->memory = device_allocate_arena(device, lay_out, sgm, error);
    if (sgm->memory)
        return sgm;
    free(sgm);
    return NULL;
}

void sgm_destroy(Sgm *sgm) {
    if (sgm)
        device_free(sgm->device, sgm->memory);
    free(sgm);
}

int sgm_strip_count(const Sgm *sgm) {
    return sgm_count_strips(sgm->shape.height, sgm->strip_rows, sgm->on_gpu);
}

static void match_strip(const Sgm *sgm, SgmMatchJob job, int strip, bool first_pass) {
    Device *device = sgm->device;
    job.first_pass = first_pass;
    job.top = strip * sgm_strip_advance(sgm->strip_rows, sgm->on_gpu);
    job.rows = min_int(sgm->strip_rows, job.height - job.top);
    if (!sgm->on_gpu) {
        sgm_checkpoints(device, &job);
        if (!first_pass)
            sgm_bands(device, &job);
        return;
    }
    const int strips = sgm_strip_count(sgm);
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

void sgm_run(Sgm *sgm, const SgmViews *views) {
    Device *device = sgm->device;
    SgmMatchJob match = sgm->match;
    match.views = *views;
    if (!sgm->on_gpu)
        sgm_census(device, &match);
    for (int strip = sgm_strip_count(sgm) - 1; strip > 0; strip--)
        match_strip(sgm, match, strip, true);
    for (int strip = 0; strip < sgm_strip_count(sgm); strip++)
        match_strip(sgm, match, strip, false);

    SgmFilterJob filter = sgm->filter;
    filter.views = *views;
    sgm_cross_check(device, &filter);
    if (sgm->params.speckle_size > 1)
        sgm_despeckle(device, &filter);
    if (sgm->params.edge_median) {
        sgm_edge_median(device, &filter);
        filter.disparity = sgm->filter.spare;
        filter.spare = sgm->filter.disparity;
    }
    if (sgm->params.fill)
        sgm_fill(device, &filter);
}

const float *sgm_disparity(const Sgm *sgm) {
    return sgm->params.edge_median ? sgm->filter.spare : sgm->filter.disparity;
}

const float *sgm_confidence(const Sgm *sgm) {
    return sgm->filter.confidence;
}

size_t sgm_memory_bytes(const Sgm *sgm) {
    return sgm->memory_bytes;
}
