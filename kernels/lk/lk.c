#include "kernels/lk/lk.h"

#include "common/base/image.h"
#include "common/base/memory.h"
#include "kernels/lk/lk_stages.h"

#include <limits.h>
#include <stdlib.h>

struct LkPlan {
    Device *device;
    LkParams params;
    int width, height;
    size_t track_count;

    void *memory;
    Pyramid pyramids[2];
    LkTrack *from, *to;
    uint32_t *guides;
    uint64_t *batons;
    float *scratch;
};

static size_t floats_with_margins(const PyramidLevel *level, int window) {
    return pixel_index(0, level->height, level->width) + 2 * lk_margin(window, level->width);
}

static void lay_out_pyramid(const LkPlan *plan, Pyramid *pyramid, Arena *arena) {
    const int window = plan->params.window;
    const int levels =
        pyramid_count_levels(plan->width, plan->height, window + 1, plan->params.levels);
    pyramid_lay_out(pyramid, &(Arena){0}, plan->width, plan->height, levels); // for the sizes alone
    for (PyramidLevel *level = pyramid->levels; level < pyramid->levels + levels; level++) {
        float *start = arena_take(arena, floats_with_margins(level, window), sizeof *start);
        level->samples = start ? start + lk_margin(window, level->width) : NULL;
    }
}

static void clear_margins(const LkPlan *plan, const Pyramid *pyramid) {
    for (int k = 0; k < pyramid->level_count; k++) {
        const PyramidLevel *level = &pyramid->levels[k];
        device_fill(plan->device, level->samples - lk_margin(plan->params.window, level->width), 0,
                    floats_with_margins(level, plan->params.window) * sizeof(float));
    }
}

static size_t count_batons(const LkPlan *plan) {
    return device_is_gpu(plan->device) ? plan->track_count * (LK_LEGS - 1) : 0;
}

static void lay_out(void *context, Arena *arena) {
    LkPlan *plan = context;
    const int window = plan->params.window;
    for (size_t slot = 0; slot < COUNT_OF(plan->pyramids); slot++)
        lay_out_pyramid(plan, &plan->pyramids[slot], arena);
    plan->from = arena_take(arena, plan->track_count, sizeof *plan->from);
    plan->to = arena_take(arena, plan->track_count, sizeof *plan->to);
    plan->guides = arena_take(arena, LK_GUIDE_COUNT, sizeof *plan->guides);
    plan->batons = arena_take(arena, count_batons(plan), sizeof *plan->batons);
    plan->scratch = arena_take(arena, device_worker_count(plan->device) * LK_SCRATCH_PLANES,
                               lk_scratch_plane_size(window) * sizeof *plan->scratch);
}

LkPlan *lk_create(Device *device, const LkParams *params, size_t width, size_t height,
                  size_t track_count, Error *error) {
    if (!lk_check_params(params, error) || !image_check_size(width, height, error))
        return NULL;
    if (track_count > INT_MAX) {
        error_format(error, "%zu points are more than the limit of %d", track_count, INT_MAX);
        return NULL;
    }
    LkPlan *plan = memory_allocate(1, sizeof *plan, error);
    if (!plan)
        return NULL;
    *plan = (LkPlan){
        .device = device,
        .params = *params,
        .width = (int)width,
        .height = (int)height,
        .track_count = track_count,
    };
    plan->memory = device_allocate_arena(device, lay_out, plan, error);
    if (!plan->memory) {
        free(plan);
        return NULL;
    }
    for (size_t slot = 0; slot < COUNT_OF(plan->pyramids); slot++)
        clear_margins(plan, &plan->pyramids[slot]);
    device_fill(device, plan->batons, UINT8_MAX, count_batons(plan) * sizeof *plan->batons);
    return plan;
}

void lk_destroy(LkPlan *plan) {
    if (plan)
        device_free(plan->device, plan->memory);
    free(plan);
}

void lk_start(LkPlan *plan, const LkTrack *tracks) {
    device_upload(plan->device, plan->from, tracks, plan->track_count * sizeof *tracks);
}

void lk_prepare(LkPlan *plan, int slot, const Frame *frame) {
    pyramid_build(plan->device, &plan->pyramids[slot], frame);
}

void lk_estimate(LkPlan *plan, int earlier_slot, int later_slot, const uint8_t *mask) {
    LkFollowJob job = {
        .params = plan->params,
        .earlier = plan->pyramids[earlier_slot],
        .later = plan->pyramids[later_slot],
        .mask = mask,
        .from = plan->from,
        .to = plan->to,
        .count = plan->track_count,
        .guides = plan->guides,
        .batons = plan->batons,
        .scratch = plan->scratch,
    };
    if (plan->params.retry)
        device_fill(plan->device, plan->guides, UINT8_MAX, LK_GUIDE_COUNT * sizeof *plan->guides);
    lk_follow(plan->device, &job);
    job.retrying = true;
    if (plan->params.retry)
        lk_follow(plan->device, &job);
}

const LkTrack *lk_tracks(const LkPlan *plan) {
    return plan->to;
}
