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

enum {
    STRIP_OVERLAP = 48, // rows that a path runs before its costs are kept
    LEAST_STRIP_ROWS = 2 * STRIP_OVERLAP + 32,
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
        sgm->match.gpu = sgm_lay_out_gpu(params, width, sgm->strip_rows, arena);
    else
        sgm->match.cpu = sgm_lay_out_cpu(params, width, sgm->strip_rows, sgm->band_slots, arena);
    sgm->memory_bytes = arena->used;
}

static size_t measure(Sgm *sgm) {
    Arena arena = {0};
    lay_out(sgm, &arena);
    return arena.used;
}

// What strips of `rows` take on the hungrier back end, so that no device changes the result.
static size_t portable_bytes(const SgmParams *params, const SgmShape *shape, int rows) {
    Sgm trial = {
        .params = *params, .shape = *shape, .strip_rows = rows, .band_slots = 1, .workers = 1};
    const size_t on_cpu = measure(&trial);
    trial.on_gpu = true;
    const size_t on_gpu = measure(&trial);
    return on_cpu > on_gpu ? on_cpu : on_gpu;
}

size_t sgm_least_memory(const SgmParams *params, const SgmShape *shape) {
    return portable_bytes(params, shape, min_int(shape->height, LEAST_STRIP_ROWS));
}

static int tallest_strip(const Sgm *sgm, size_t limit) {
    int fits = min_int(sgm->shape.height, LEAST_STRIP_ROWS), too_tall = sgm->shape.height + 1;
    while (too_tall - fits > 1) {
        const int rows = (fits + too_tall) / 2;
        *(portable_bytes(&sgm->params, &sgm->shape, rows) <= limit ? &fits : &too_tall) = rows;
    }
    return fits;
}

static bool fit_into_memory(Sgm *sgm, Error *error) {
    const SgmShape *shape = &sgm->shape;
    size_t limit = shape->memory_limit;
    if (limit == 0)
        limit = device_free_memory(sgm->device) / 8 * 7; // the caller has frames and results too
    sgm->strip_rows = shape->height;
    sgm->band_slots = 1;
    if (shape->memory_limit > 0 || measure(sgm) > limit) {
        const size_t least = sgm_least_memory(&sgm->params, shape);
        if (least > limit)
            return error_set(error,
                             "%dx%d with %d disparities needs at least %zu MiB, but there are %zu",
                             shape->width, shape->height, sgm->params.disparities,
                             memory_in_mebibytes(least), limit / MEBIBYTE);
        sgm->strip_rows = tallest_strip(sgm, limit);
    }
    sgm->band_slots =
        max_int(1, min_int((int)sgm->workers, divide_up(sgm->strip_rows, SGM_CPU_BAND_ROWS)));
    while (sgm->band_slots > 1 && measure(sgm) > limit)
        sgm->band_slots--;
    return true;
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
    *sgm = (Sgm){.device = device,
                 .params = *params,
                 .shape = *shape,
                 .on_gpu = device_is_gpu(device),
                 .workers = device_worker_count(device)};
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

// Places the strip that keeps rows from `keep_top` on.
static void place_strip(const Sgm *sgm, int keep_top, SgmMatchJob *job) {
    const int height = sgm->shape.height;
    job->keep_top = keep_top;
    job->top = max_int(0, keep_top - STRIP_OVERLAP);
    job->rows = min_int(sgm->strip_rows, height - job->top);
    const int bottom = job->top + job->rows;
    job->keep_rows = (bottom == height ? height : bottom - STRIP_OVERLAP) - keep_top;
}

int sgm_strip_count(const Sgm *sgm) {
    SgmMatchJob job;
    int count = 0;
    for (int y = 0; y < sgm->shape.height; y += job.keep_rows, count++)
        place_strip(sgm, y, &job);
    return count;
}

void sgm_run(Sgm *sgm, const SgmViews *views) {
    Device *device = sgm->device;
    SgmMatchJob *match = &sgm->match;
    match->views = *views;
    for (int y = 0; y < sgm->shape.height; y += match->keep_rows) {
        place_strip(sgm, y, match);
        sgm_census(device, match);
        if (sgm->on_gpu) {
            sgm_aggregate(device, match);
            sgm_winners(device, match);
        } else {
            sgm_checkpoints(device, match);
            sgm_bands(device, match);
        }
    }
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
