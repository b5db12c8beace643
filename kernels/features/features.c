#include "kernels/features/features.h"

#include "common/base/image.h"
#include "common/base/memory.h"
#include "kernels/features/features_math.h"
#include "kernels/features/features_place.h"
#include "kernels/features/features_tables.h"

#include <stdlib.h>

struct FeaturesPlan {
    Device *device;
    void *memory;
    FeaturesJob job;
    bool detects;
};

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

// Sizes up to `most` levels whose sides exceed `margin`.
static void size_levels(FeaturesJob *job, size_t frame_width, size_t frame_height, int most,
                        int margin) {
    FeaturePyramid *pyramid = &job->features.pyramid;
    double scale = 1;
    while (pyramid->count < most) {
        const int width = (int)lround((double)frame_width / scale);
        const int height = (int)lround((double)frame_height / scale);
        if (width <= margin || height <= margin)
            break;
        pyramid->levels[pyramid->count++] =
            (FeatureLevel){.width = width, .height = height, .stride = padded_stride(width)};
        scale *= job->params.scale;
    }
}

// Returns how many points the levels can hold.
static uint64_t size_corners(FeaturesJob *job) {
    const int side = exclusive_side(job->params.radius);
    uint64_t room = 0;
    for (int i = 0; i < job->features.pyramid.count; i++) {
        const FeatureLevel *level = &job->features.pyramid.levels[i];
        job->grids[i].columns = divide_up(level->width, CELL_SIDE);
        job->grids[i].rows = divide_up(level->height, CELL_SIDE);
        job->lists[i].capacity = divide_up(level->width - 2 * job->border, side) *
                                 divide_up(level->height - 2 * job->border, side);
        room += job->lists[i].capacity;
    }
    return room;
}

static size_t centroid_weight_count(int patch) {
    return 2 * pixel_index(0, patch, centroid_pitch(patch));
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
        if (job->params.detector == FEATURES_HARRIS)
            grid->shifts = arena_take(arena, cells * CELL_CAPACITY, sizeof(CornerShift));
        grid->counts = arena_take(arena, cells, 1);
        list->keys = arena_take(arena, list->capacity, sizeof(CornerKey));
        list->spare = arena_take(arena, list->capacity, sizeof(CornerKey));
    }
    job->list_lengths = arena_take(arena, FEATURES_MAX_LEVELS, sizeof(uint32_t));
    job->scratch = arena_take(arena, device_worker_count(plan->device) * SCRATCH_ROWS,
                              features->pyramid.levels[0].stride * sizeof(LevelSample));
    job->order =
        arena_take(arena, device_is_gpu(plan->device) ? 0 : features->capacity, sizeof(uint32_t));
    job->centroid_weights =
        arena_take(arena, centroid_weight_count(job->params.patch), sizeof(int16_t));
    job->box_tests = arena_take(arena, BOX_TEST_COUNT, sizeof(BoxTest));
    features->points = arena_take(arena, features->capacity, sizeof(Keypoint));
    features->descriptors =
        arena_take(arena, features->capacity, features_descriptor_size(job->params.descriptor));
    features->count = arena_take(arena, 1, sizeof(uint32_t));
}

static FeaturesPlan *start_plan(Device *device, const FeaturesParams *params, size_t width,
                                size_t height, Error *error) {
    if (!features_check_params(params, error) || !image_check_size(width, height, error))
        return NULL;
    FeaturesPlan *plan = memory_allocate(1, sizeof *plan, error);
    if (plan)
        *plan = (FeaturesPlan){.device = device, .job.params = *params};
    return plan;
}

// Allocates, and uploads what stays the same for all frames. `given` may be NULL.
static bool finish_plan(FeaturesPlan *plan, const Keypoint *given, Error *error) {
    const FeaturesJob *job = &plan->job;
    plan->memory = device_allocate_arena(plan->device, lay_out, plan, error);
    if (!plan->memory)
        return false;
    int16_t weights[2 * FEATURES_MAX_PATCH * (FEATURES_MAX_PATCH + 1)] = {0};
    BoxTest tests[BOX_TEST_COUNT];
    const uint32_t count = given ? job->features.capacity : 0;
    features_make_centroid_weights(job->params.patch, job->params.taper, weights);
    features_make_box_tests(tests);
    device_upload(plan->device, job->centroid_weights, weights,
                  centroid_weight_count(job->params.patch) * sizeof *weights);
    device_upload(plan->device, job->box_tests, tests, sizeof tests);
    device_upload(plan->device, job->features.count, &count, sizeof count);
    device_upload(plan->device, job->features.points, given, count * sizeof *given);
    return device_wait(plan->device, error);
}

// The response of a sharp right-angled corner of this contrast, at the default window and k.
static float right_angle_response(float contrast) {
    const float squared = (contrast / 255) * (contrast / 255);
    return 0.0051f * squared * squared;
}

FeaturesPlan *features_create(Device *device, const FeaturesParams *params, size_t width,
                              size_t height, Error *error) {
    FeaturesPlan *plan = start_plan(device, params, width, height, error);
    if (!plan)
        return NULL;
    plan->detects = plan->job.orients = true;
    FeaturesJob *job = &plan->job;
    const int reach =
        params->detector == FEATURES_FAST ? FAST_RADIUS : params->harris_window / 2 + 1;
    job->border = max_int(params->patch / 2, reach + 1);
    job->threshold = sample_from_deep(params->threshold);
    job->least_response = right_angle_response(params->threshold);
    size_levels(job, width, height, params->levels, 2 * job->border);
    const uint64_t room = size_corners(job);
    const uint64_t wanted = params->count > 0 ? (uint64_t)params->count : UINT32_MAX;
    job->features.capacity = (uint32_t)(room < wanted ? room : wanted);
    if (finish_plan(plan, NULL, error))
        return plan;
    features_destroy(plan);
    return NULL;
}

FeaturesPlan *features_create_for_points(Device *device, const FeaturesParams *params, size_t width,
                                         size_t height, const Keypoint *points, size_t count,
                                         bool has_angles, Error *error) {
    if (count > IMAGE_MAX_PIXELS) {
        error_format(error, "there are more than %d points", IMAGE_MAX_PIXELS);
        return NULL;
    }
    FeaturesPlan *plan = start_plan(device, params, width, height, error);
    Keypoint *placed = plan ? memory_allocate(count + 1, sizeof *placed, error) : NULL;
    if (placed) {
        FeaturesJob *job = &plan->job;
        job->orients = !has_angles;
        job->features.capacity = (uint32_t)count;
        size_levels(job, width, height, FEATURES_MAX_LEVELS, 0);
        int levels_used = 0;
        for (size_t i = 0; i < count; i++) {
            placed[i] = features_place_point(job, points[i], has_angles);
            levels_used = max_int(levels_used, placed[i].level + 1);
        }
        job->features.pyramid.count = levels_used;
    }
    const bool done = placed && finish_plan(plan, placed, error);
    free(placed);
    if (done)
        return plan;
    features_destroy(plan);
    return NULL;
}

void features_destroy(FeaturesPlan *plan) {
    if (plan)
        device_free(plan->device, plan->memory);
    free(plan);
}

void features_detect(FeaturesPlan *plan, const Frame *frame, const uint8_t *mask) {
    FeaturesJob *job = &plan->job;
    if (job->features.pyramid.count == 0) {
        device_fill(plan->device, job->features.count, 0, sizeof(uint32_t));
        return;
    }
    job->frame = *frame;
    job->mask = mask;
    features_levels(plan->device, job);
    if (plan->detects) {
        if (job->params.detector == FEATURES_FAST)
            features_fast(plan->device, job);
        else
            features_harris(plan->device, job);
        features_suppress(plan->device, job);
        features_select(plan->device, job);
    }
    const bool on_gpu = device_is_gpu(plan->device);
    const bool describes = job->params.descriptor != FEATURES_NO_DESCRIPTOR;
    if (!on_gpu)
        features_order(plan->device, job);
    if (job->orients && (on_gpu || !describes))
        features_orient(plan->device, job);
    if (describes)
        features_describe(plan->device, job);
}

const Features *features_result(const FeaturesPlan *plan) {
    return &plan->job.features;
}
