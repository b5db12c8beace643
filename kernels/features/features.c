#include "kernels/features/features.h"

#include "common/base/image.h"
#include "common/base/memory.h"
#include "kernels/features/features_math.h"
#include "kernels/features/features_stages.h"

#include <stdlib.h>

const FeaturesParams FEATURES_CLASSIC = {
    .count = 5000,
    .radius = 15,
    .levels = 8,
    .scale = 1.2f,
    .threshold = 20,
    .harris_k = 0.04f,
    .harris_window = 7,
    .patch = 31,
};

struct FeaturesPlan {
    Device *device;
    void *memory;
    FeaturesJob job;
};

static bool is_odd_size(int size, int most) {
    return size >= 3 && size <= most && size % 2 == 1;
}

bool features_check_params(const FeaturesParams *params, Error *error) {
    if (params->count < 0)
        return error_set(error, "the count must not be negative");
    if (params->radius < 0 || params->radius > FEATURES_MAX_RADIUS)
        return error_set(error, "the radius must be from 0 to %d", FEATURES_MAX_RADIUS);
    if (params->levels < 1 || params->levels > FEATURES_MAX_LEVELS)
        return error_set(error, "there must be from 1 to %d levels", FEATURES_MAX_LEVELS);
    if (!(params->scale > 1 && params->scale <= 2))
        return error_set(error, "the scale must be above 1 and at most 2");
    if (!(params->threshold >= 0 && params->threshold <= 255))
        return error_set(error, "the threshold must be from 0 to 255");
    if (!(params->harris_k >= 0 && params->harris_k <= 0.25f))
        return error_set(error, "Harris's k must be from 0 to 0.25");
    if (!is_odd_size(params->harris_window, FEATURES_MAX_WINDOW))
        return error_set(error, "the Harris window must be odd and from 3 to %d, not %d",
                         FEATURES_MAX_WINDOW, params->harris_window);
    if (!is_odd_size(params->patch, FEATURES_MAX_PATCH))
        return error_set(error, "the patch must be odd and from 3 to %d, not %d",
                         FEATURES_MAX_PATCH, params->patch);
    return true;
}

// An odd number of cache lines, so that the samples of a column fall in different cache sets.
static int padded_stride(int width) {
    const int line = 64 / (int)sizeof(LevelSample);
    return (divide_up(width + LEVEL_PADDING, line) | 1) * line;
}

// The side of a square too small for two corners that both survive.
static int exclusive_side(int radius) {
    int side = 2;
    while (2 * side * side < radius * radius)
        side++;
    return side;
}

// Sizes the levels that can hold a point, and returns how many points they can hold.
static uint64_t size_levels(FeaturesJob *job, size_t frame_width, size_t frame_height) {
    FeaturePyramid *pyramid = &job->features.pyramid;
    const int side = exclusive_side(job->params.radius);
    uint64_t room = 0;
    double scale = 1;
    for (int level = 0; level < job->params.levels; level++) {
        const int width = (int)lround((double)frame_width / scale);
        const int height = (int)lround((double)frame_height / scale);
        const int inner_width = width - 2 * job->border, inner_height = height - 2 * job->border;
        if (inner_width < 1 || inner_height < 1)
            break;
        pyramid->levels[pyramid->count++] =
            (FeatureLevel){.width = width, .height = height, .stride = padded_stride(width)};
        job->grids[level].columns = divide_up(width, CELL_SIDE);
        job->grids[level].rows = divide_up(height, CELL_SIDE);
        job->lists[level].capacity = divide_up(inner_width, side) * divide_up(inner_height, side);
        room += job->lists[level].capacity;
        scale *= job->params.scale;
    }
    return room;
}

static void lay_out(void *context, Arena *arena) {
    FeaturesPlan *plan = context;
    FeaturesJob *job = &plan->job;
    Features *features = &job->features;
    for (int i = 0; i < features->pyramid.count; i++) {
        FeatureLevel *level = &features->pyramid.levels[i];
        CornerGrid *grid = &job->grids[i];
        CornerList *list = &job->lists[i];
        const size_t cells = pixel_index(0, grid->rows, grid->columns);
        level->samples =
            arena_take(arena, pixel_index(0, level->height, level->stride), sizeof(LevelSample));
        grid->keys = arena_take(arena, cells * CELL_CAPACITY, sizeof(CornerKey));
        grid->counts = arena_take(arena, cells, 1);
        list->keys = arena_take(arena, list->capacity, sizeof(CornerKey));
        list->spare = arena_take(arena, list->capacity, sizeof(CornerKey));
    }
    job->list_lengths = arena_take(arena, FEATURES_MAX_LEVELS, sizeof(uint32_t));
    job->scratch = arena_take(arena, device_worker_count(plan->device) * SCRATCH_ROWS,
                              features->pyramid.levels[0].stride * sizeof(LevelSample));
    features->points = arena_take(arena, features->capacity, sizeof(Keypoint));
    features->count = arena_take(arena, 1, sizeof(uint32_t));
}

FeaturesPlan *features_create(Device *device, const FeaturesParams *params, size_t width,
                              size_t height, Error *error) {
    if (!features_check_params(params, error) || !image_check_size(width, height, error))
        return NULL;
    FeaturesPlan *plan = memory_allocate(1, sizeof *plan, error);
    if (!plan)
        return NULL;
    plan->device = device;
    FeaturesJob *job = &plan->job;
    job->params = *params;
    job->border = max_int(params->patch / 2, FAST_RADIUS + 1);
    job->threshold = sample_from_deep(params->threshold);
    const uint64_t room = size_levels(job, width, height);
    const uint64_t wanted = params->count > 0 ? (uint64_t)params->count : UINT32_MAX;
    job->features.capacity = (uint32_t)(room < wanted ? room : wanted);

    plan->memory = device_allocate_arena(device, lay_out, plan, error);
    if (!plan->memory) {
        free(plan);
        return NULL;
    }
    return plan;
}

void features_destroy(FeaturesPlan *plan) {
    if (plan)
        device_free(plan->device, plan->memory);
    free(plan);
}

void features_detect(FeaturesPlan *plan, const Frame *frame) {
    features_detect_masked(plan, frame, NULL);
}

void features_detect_masked(FeaturesPlan *plan, const Frame *frame, const uint8_t *mask) {
    FeaturesJob *job = &plan->job;
    if (job->features.pyramid.count == 0) {
        device_fill(plan->device, job->features.count, 0, sizeof(uint32_t));
        return;
    }
    job->frame = *frame;
    job->mask = mask;
    features_levels(plan->device, job);
    features_corners(plan->device, job);
    features_suppress(plan->device, job);
    features_select(plan->device, job);
    features_orient(plan->device, job);
}

const Features *features_result(const FeaturesPlan *plan) {
    return &plan->job.features;
}
