#include "kernels/match/match.h"

#include "common/base/memory.h"
#include "kernels/match/match_stages.h"

#include <stdlib.h>

enum {
    GPU_PARTS = 16,      // at most; they give small sets enough blocks to fill a GPU
    RATIO_STEPS = 10000, // so that 0.8 is four fifths, which no float is
};

struct MatchPlan {
    Device *device;
    void *memory;
    int capacity;
    MatchSearchJob search;
    MatchChooseJob choose;
};

static MatchRules rules_for(const MatchParams *params, MatchKind kind) {
    const bool squared = kind == MATCH_128_BYTES;
    const int64_t steps = lrint((double)params->ratio * RATIO_STEPS);
    const double most = params->max_distance > 0 ? params->max_distance : INFINITY;
    return (MatchRules){
        .numerator = squared ? steps * steps : steps,
        .denominator = squared ? RATIO_STEPS * RATIO_STEPS : RATIO_STEPS,
        .max_distance = (int)fmin(squared ? most * most : most, MATCH_FAR - 1),
        .cross_check = params->cross_check,
    };
}

static void lay_out(void *context, Arena *arena) {
    MatchPlan *plan = context;
    MatchSearchJob *search = &plan->search;
    const bool gpu = device_is_gpu(plan->device);
    const size_t count = (size_t)round_up(max_int(plan->capacity, 1), MATCH_TILE);
    const size_t backward_parts = gpu ? GPU_PARTS : device_worker_count(plan->device);
    search->forward.entries = arena_take(arena, count, (gpu ? GPU_PARTS : 1) * sizeof(Nearest));
    if (plan->choose.rules.cross_check)
        search->backward.entries = arena_take(arena, count, backward_parts * sizeof(Nearest));
    if (!gpu) {
        search->unpacked = arena_take(arena, count, 2 * (size_t)search->kind);
        search->norms = arena_take(arena, count, sizeof(int));
    }
    plan->choose.matches = arena_take(arena, count, sizeof(Match));
}

MatchPlan *match_create(Device *device, const MatchParams *params, MatchKind kind, size_t capacity,
                        Error *error) {
    if (capacity > MATCH_MAX_COUNT) {
        error_format(error, "%zu points are more than the %d that can be matched", capacity,
                     MATCH_MAX_COUNT);
        return NULL;
    }
    MatchPlan *plan = memory_allocate(1, sizeof *plan, error);
    if (!plan)
        return NULL;
    *plan = (MatchPlan){.device = device,
                        .capacity = (int)capacity,
                        .search.kind = kind,
                        .choose.rules = rules_for(params, kind)};
    plan->memory = device_allocate_arena(device, lay_out, plan, error);
    if (!plan->memory) {
        free(plan);
        return NULL;
    }
    return plan;
}

void match_destroy(MatchPlan *plan) {
    if (plan)
        device_free(plan->device, plan->memory);
    free(plan);
}

// The fewest parts of equal length that the limit allows, none of them empty.
static int gpu_parts(MatchSet searched) {
    const int tiles = divide_up(searched.count, MATCH_TILE);
    return tiles == 0 ? 0 : divide_up(tiles, divide_up(tiles, GPU_PARTS));
}

void match_find(MatchPlan *plan, MatchSet a, MatchSet b) {
    if (a.count == 0)
        return;
    Device *device = plan->device;
    MatchSearchJob *search = &plan->search;
    search->a = a;
    search->b = b;
    search->forward.count = a.count;
    search->forward.parts = device_is_gpu(device) ? gpu_parts(b) : 1;
    search->backward.count = b.count;
    if (plan->choose.rules.cross_check)
        search->backward.parts =
            device_is_gpu(device) ? gpu_parts(a) : (int)device_worker_count(device);
    match_search(device, search);

    plan->choose.forward = search->forward;
    plan->choose.backward = search->backward;
    match_choose(device, &plan->choose);
}

const Match *match_result(const MatchPlan *plan) {
    return plan->choose.matches;
}
