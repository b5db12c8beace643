#include "kernels/lk/lk.h"

#include "common/base/image.h"
#include "common/base/memory.h"
#include "kernels/lk/lk_stages.h"

#include <limits.h>
#include <stdlib.h>

const LkParams LK_DEFAULT = {
    .window = 13,
    .levels = LK_MAX_LEVELS,
    .iterations = 20,
    .epsilon = 0.01f,
    .min_eigenvalue = 1e-4f,
    .robust = true,
    .min_correlation = 0.7f,
    .backward_tolerance = 0.5f,
    .retry = true,
};

const LkParams LK_CLASSIC = {
    .window = 21,
    .levels = 4,
    .iterations = 30,
    .epsilon = 0.01f,
    .min_eigenvalue = 1e-4f,
};

struct Lk {
    Device *device;
    LkParams params;
    int width, height;
    size_t track_count;
    const uint8_t *mask;

    void *memory;
    Pyramid pyramids[2];
    LkTrack *from, *to;
    uint32_t *guides;
    uint64_t *batons;
    float *scratch;
};

bool lk_check_params(const LkParams *params, Error *error) {
    if (params->window < LK_MIN_WINDOW || params->window > LK_MAX_WINDOW || params->window % 2 == 0)
        return error_set(error, "the window must be an odd number from %d to %d, not %d",
                         LK_MIN_WINDOW, LK_MAX_WINDOW, params->window);
    if (params->levels < 1 || params->levels > LK_MAX_LEVELS)
        return error_set(error, "there must be 1 to %d levels", LK_MAX_LEVELS);
    if (params->iterations < 1 || params->iterations > LK_MAX_ITERATIONS)
        return error_set(error, "there must be 1 to %d iterations", LK_MAX_ITERATIONS);
    if (!(params->epsilon >= 0 && params->min_eigenvalue >= 0))
        return error_set(error, "epsilon and the minimum eigenvalue must be 0 or more");
    if (!(params->min_correlation >= 0 && params->min_correlation <= 1))
        return error_set(error, "the minimum correlation must be from 0 to 1");
    if (!(params->backward_tolerance >= 0))
        return error_set(error, "the backward tolerance must be 0 or more");
    return true;
}

static size_t floats_with_margins(const PyramidLevel *level, int window) {
    return pixel_index(0, level->height, level->width) + 2 * lk_margin(window, level->width);
}

static void lay_out_pyramid(const Lk *lk, Pyramid *pyramid, Arena *arena) {
    const int window = lk->params.window;
    const int levels = pyramid_count_levels(lk->width, lk->height, window + 1, lk->params.levels);
    pyramid_lay_out(pyramid, &(Arena){0}, lk->width, lk->height, levels); // for the sizes alone
    for (PyramidLevel *level = pyramid->levels; level < pyramid->levels + levels; level++) {
        float *start = arena_take(arena, floats_with_margins(level, window), sizeof *start);
        level->samples = start ? start + lk_margin(window, level->width) : NULL;
    }
}

static void clear_margins(const Lk *lk, const Pyramid *pyramid) {
    for (int k = 0; k < pyramid->level_count; k++) {
        const PyramidLevel *level = &pyramid->levels[k];
        device_fill(lk->device, level->samples - lk_margin(lk->params.window, level->width), 0,
                    floats_with_margins(level, lk->params.window) * sizeof(float));
    }
}

static size_t count_batons(const Lk *lk) {
    return device_is_gpu(lk->device) ? lk->track_count * (LK_LEGS - 1) : 0;
}

static void lay_out(void *plan, Arena *arena) {
    Lk *lk = plan;
    const int window = lk->params.window;
    for (size_t slot = 0; slot < COUNT_OF(lk->pyramids); slot++)
        lay_out_pyramid(lk, &lk->pyramids[slot], arena);
    lk->from = arena_take(arena, lk->track_count, sizeof *lk->from);
    lk->to = arena_take(arena, lk->track_count, sizeof *lk->to);
    lk->guides = arena_take(arena, LK_GUIDE_COUNT, sizeof *lk->guides);
    lk->batons = arena_take(arena, count_batons(lk), sizeof *lk->batons);
    lk->scratch = arena_take(arena, device_worker_count(lk->device) * LK_SCRATCH_PLANES,
                             lk_scratch_plane_size(window) * sizeof *lk->scratch);
}

Lk *lk_create(Device *device, const LkParams *params, size_t width, size_t height,
              size_t track_count, const uint8_t *mask, Error *error) {
    if (!lk_check_params(params, error) || !image_check_size(width, height, error))
        return NULL;
    if (track_count > INT_MAX) {
        error_format(error, "%zu points are more than the limit of %d", track_count, INT_MAX);
        return NULL;
    }
    Lk *lk = memory_allocate(1, sizeof *lk, error);
    if (!lk)
        return NULL;
    *lk = (Lk){
        .device = device,
        .params = *params,
        .width = (int)width,
        .height = (int)height,
        .track_count = track_count,
        .mask = mask,
    };
    lk->memory = device_allocate_arena(device, lay_out, lk, error);
    if (!lk->memory) {
        free(lk);
        return NULL;
    }
    for (size_t slot = 0; slot < COUNT_OF(lk->pyramids); slot++)
        clear_margins(lk, &lk->pyramids[slot]);
    device_fill(device, lk->batons, UINT8_MAX, count_batons(lk) * sizeof *lk->batons);
    return lk;
}

void lk_destroy(Lk *lk) {
    if (lk)
        device_free(lk->device, lk->memory);
    free(lk);
}

void lk_start(Lk *lk, const LkTrack *tracks) {
    if (lk->track_count > 0)
        device_upload(lk->device, lk->from, tracks, lk->track_count * sizeof *tracks);
}

void lk_prepare(Lk *lk, int slot, const Frame *frame) {
    pyramid_build(lk->device, &lk->pyramids[slot], frame);
}

void lk_estimate(Lk *lk, int earlier_slot, int later_slot) {
    LkFollowJob job = {
        .params = lk->params,
        .earlier = lk->pyramids[earlier_slot],
        .later = lk->pyramids[later_slot],
        .mask = lk->mask,
        .from = lk->from,
        .to = lk->to,
        .count = lk->track_count,
        .guides = lk->guides,
        .batons = lk->batons,
        .scratch = lk->scratch,
    };
    if (lk->params.retry)
        device_fill(lk->device, lk->guides, UINT8_MAX, LK_GUIDE_COUNT * sizeof *lk->guides);
    lk_follow(lk->device, &job);
    job.retrying = true;
    if (lk->params.retry)
        lk_follow(lk->device, &job);
}

const LkTrack *lk_tracks(const Lk *lk) {
    return lk->to;
}
