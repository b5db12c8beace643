#include "tools/flow/flow_plan.h"

#include "common/base/memory.h"
#include "common/cli/report.h"
#include "kernels/flow/flow_check.h"
#include "tools/flow/flow_settings.h"
#include "tools/flow/plausible.h"
#include "tools/flow/preprocess.h"
#include "tools/flow/starting_field.h"
#include "tools/support/transfer.h"

#include <stdlib.h>
#include <string.h>

enum { FORWARD, BACKWARD, DIRECTIONS };

typedef struct {
    Device *device;
    const FlowSettings *settings;
    PictureSize size; // of the fields
    Preprocessor preprocessor;
    void *estimator;
    ItemMask mask;           // of both frames
    Image field_mask;        // the same at `size`, while there is one
    size_t next_item;        // the one that a warm start may continue with; 0 for none
    const InputFrame *blank; // of the current pair, beside a picture

    // In device memory; NULL where the options do not call for them.
    void *memory;
    FlowVector *flows[DIRECTIONS], *initials[DIRECTIONS];
    uint8_t *occlusion, *check_mask;
} Plan;

static bool choose_size(const FlowSettings *settings, PictureSize frames, PictureSize *size,
                        Error *error) {
    const size_t wanted = (size_t)settings->short_side;
    const size_t given = frames.width < frames.height ? frames.width : frames.height;
    *size = settings->size.width > 0 ? settings->size : frames;
    if (wanted > 0)
        *size = (PictureSize){(frames.width * wanted + given / 2) / given,
                              (frames.height * wanted + given / 2) / given};
    return image_check_size(size->width, size->height, error) ||
           error_blame(error, "after resizing");
}

static bool check_starting_field(const FlowSettings *settings, PictureSize frames, PictureSize size,
                                 Error *error) {
    const PictureSize initial = picture_size_of(&settings->initial);
    if (settings->initial_path && !picture_sizes_match(initial, frames) &&
        !picture_sizes_match(initial, size))
        return error_set(error, "the flow is %zux%zu but the starting field %s is %zux%zu",
                         size.width, size.height, settings->initial_path, initial.width,
                         initial.height);
    return true;
}

static size_t direction_count(const Plan *plan) {
    return plan->settings->occlusion_path ? DIRECTIONS : 1;
}

static void lay_out(void *context, Arena *arena) {
    Plan *plan = context;
    const FlowSettings *settings = plan->settings;
    const size_t pixels = picture_pixels(plan->size);
    for (size_t i = 0; i < direction_count(plan); i++) {
        plan->flows[i] = arena_take(arena, pixels, sizeof(FlowVector));
        if (settings->initial_path)
            plan->initials[i] = arena_take(arena, pixels, sizeof(FlowVector));
    }
    if (settings->occlusion_path) {
        plan->occlusion = arena_take(arena, pixels, sizeof(uint8_t));
        plan->check_mask = arena_take(arena, pixels, sizeof(uint8_t));
    }
}

// A resized pixel is masked where the pixel under its centre is.
static bool apply_mask(Plan *plan, Error *error) {
    const ItemMask *mask = &plan->mask;
    const size_t width = plan->size.width, height = plan->size.height;
    if (!mask->on_host)
        return true;
    if (!preprocessor_allow_masks(&plan->preprocessor, error) ||
        !image_reshape(&plan->field_mask, width, height, 1, SAMPLE_U8, error))
        return false;
    for (size_t y = 0; y < height; y++) {
        const uint8_t *source =
            mask->on_host + (2 * y + 1) * mask->height / (2 * height) * mask->width;
        uint8_t *row = image_row(&plan->field_mask, y);
        for (size_t x = 0; x < width; x++)
            row[x] = source[width == mask->width ? x : (2 * x + 1) * mask->width / (2 * width)];
    }
    if (plan->check_mask)
        device_upload(plan->device, plan->check_mask, plan->field_mask.data, width * height);
    return device_wait(plan->device, error);
}

static bool set_up(Plan *plan, PictureSize frames, Error *error) {
    const FlowSettings *settings = plan->settings;
    if (!choose_size(settings, frames, &plan->size, error) ||
        !item_mask_start(&plan->mask, plan->device, &settings->mask, "frame", frames.width,
                         frames.height, error) ||
        !check_starting_field(settings, frames, plan->size, error) ||
        !preprocessor_start(&plan->preprocessor, plan->device, frames, plan->size, error))
        return false;
    const FlowLayout layout = {.width = plan->size.width,
                               .height = plan->size.height,
                               .slots = settings->slots,
                               .has_initial = settings->initial_path || settings->warm_start};
    plan->estimator = settings->method->create(plan->device, settings->params, &layout, error);
    if (plan->estimator)
        plan->memory = device_allocate_arena(plan->device, lay_out, plan, error);
    return plan->memory && apply_mask(plan, error) &&
           (!settings->initial_path ||
            starting_field_upload(plan->device, &settings->initial, plan->size,
                                  plan->initials[FORWARD], plan->initials[BACKWARD], error));
}

void *flow_plan_create(Device *device, const void *settings, size_t width, size_t height,
                       Error *error) {
    Plan *plan = memory_allocate(1, sizeof *plan, error);
    if (!plan)
        return NULL;
    *plan = (Plan){.device = device, .settings = settings, .preprocessor.device = device};
    if (set_up(plan, (PictureSize){width, height}, error))
        return plan;
    flow_plan_destroy(plan);
    return NULL;
}

void flow_plan_destroy(void *context) {
    Plan *plan = context;
    if (plan->estimator)
        plan->settings->method->destroy(plan->estimator);
    preprocessor_free(&plan->preprocessor);
    device_free(plan->device, plan->memory);
    item_mask_free(&plan->mask);
    image_free(&plan->field_mask);
    free(plan);
}

// A warm start always reads the last result, so one recording serves all pairs. Where there is no
// pair before, what stands in for its result is put there.
bool flow_plan_begin(void *context, const Item *item, StagedItem *staged, Error *error) {
    Plan *plan = context;
    if (!item_mask_update(&plan->mask, item->inputs, 2, 0, staged, error) ||
        (plan->mask.changed && !apply_mask(plan, error)))
        return false;
    // A hole in one frame is made in both, lest texture be matched to its smooth filling. So frames
    // that were prepared under another mask are of no use.
    staged->replanned |= plan->mask.changed;
    const size_t bytes = picture_pixels(plan->size) * sizeof(FlowVector);
    const bool continues = item->position > 0 && item->index == plan->next_item;
    plan->blank = find_blank_frame(item, staged->ranges, plan->mask.on_host);
    if (!plan->settings->warm_start || continues)
        return true;
    for (size_t i = 0; i < direction_count(plan); i++) {
        if (plan->initials[i])
            device_copy(plan->device, plan->flows[i], plan->initials[i], bytes);
        else
            device_fill(plan->device, plan->flows[i], 0, bytes);
    }
    return true;
}

void flow_plan_prepare(void *context, int slot, const Frame *frame) {
    const Plan *plan = context;
    const Frame preprocessed = preprocessor_apply(&plan->preprocessor, frame, plan->mask.on_device);
    plan->settings->method->prepare(plan->estimator, slot, &preprocessed);
}

void flow_plan_estimate(void *context, const StagedItem *staged) {
    const Plan *plan = context;
    FlowVector *const *starts = plan->settings->warm_start ? plan->flows : plan->initials;
    for (size_t i = 0; i < direction_count(plan); i++)
        plan->settings->method->estimate(
            plan->estimator,
            &(FlowPair){staged->slots[i], staged->slots[1 - i], starts[i], plan->flows[i]});
    if (plan->occlusion)
        flow_check(plan->device,
                   &(FlowCheckJob){plan->flows[FORWARD], plan->flows[BACKWARD],
                                   plan->mask.on_host ? plan->check_mask : NULL, plan->occlusion,
                                   (int)plan->size.width, (int)plan->size.height});
}

// On the host, as a warm start needs the device's field whole.
static void mark_unknown(const Image *mask, Image *field) {
    const uint8_t *first = mask->data, *end = first + image_sample_count(mask);
    FlowVector *vectors = field->data;
    for (const uint8_t *at = first; (at = memchr(at, 0, (size_t)(end - at)));)
        for (; at < end && !*at; at++)
            vectors[at - first] = (FlowVector){INFINITY, INFINITY};
}

static bool download(const Plan *plan, Image *image, const void *from, size_t channels,
                     SampleType type, Error *error) {
    const Image shape = {plan->size.width, plan->size.height, channels, .type = type};
    return download_image(plan->device, from, shape, image, error);
}

bool flow_plan_fetch(void *context, Item *item, Error *error) {
    Plan *plan = context;
    Image *field = &item->results[RESULT_FLOW], *occlusion = &item->results[RESULT_OCCLUSION];
    if (!download(plan, field, plan->flows[FORWARD], 2, SAMPLE_F32, error) ||
        (plan->occlusion && !download(plan, occlusion, plan->occlusion, 1, SAMPLE_U8, error)) ||
        !device_wait(plan->device, error))
        return false;
    if (plan->blank) {
        report_warning("%s: blank beside the pair's other frame, so the flow is zero",
                       plan->blank->name);
        memset(field->data, 0, image_byte_count(field));
        if (plan->occlusion)
            memset(occlusion->data, UINT8_MAX, image_byte_count(occlusion));
    }
    const bool worth_continuing =
        plan->settings->warm_start && !plan->blank && field_stays_inside(field);
    plan->next_item = worth_continuing ? item->index + 1 : 0;
    if (plan->mask.on_host)
        mark_unknown(&plan->field_mask, field);
    return true;
}
