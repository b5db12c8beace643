#include "common/base/memory.h"
#include "kernels/features/features.h"
#include "tools/support/runner.h"

#include <stdlib.h>

typedef enum { DESCRIPTOR_NONE } Descriptor;

typedef struct {
    FeaturesParams params;
    Descriptor descriptor;
} Settings;

typedef struct {
    Device *device;
    FeaturesPlan *detector;
} Plan;

#define PARAM(field) offsetof(Settings, params.field)

static const char *const DESCRIPTORS[] = {"none", NULL};

static const Option OPTIONS[] = {
    {"count", 'n', OPTION_INT, PARAM(count), "N", "most points an image", .least = 1,
     .most = IMAGE_MAX_PIXELS, .zero_word = "all"},
    {"radius", 0, OPTION_INT, PARAM(radius), "PIXELS", "least distance between a level's points",
     .least = 0, .most = FEATURES_MAX_RADIUS},
    {"levels", 0, OPTION_INT, PARAM(levels), "N", "pyramid levels, counting the image itself",
     .least = 1, .most = FEATURES_MAX_LEVELS},
    {"scale", 0, OPTION_FLOAT, PARAM(scale), "RATIO", "of a level's size to the next one's",
     .least = 1.01, .most = 2},
    {"threshold", 0, OPTION_FLOAT, PARAM(threshold), "GREY",
     "contrast that a corner must exceed, where white is 255", .least = 0, .most = 255},
    {"harris-k", 0, OPTION_FLOAT, PARAM(harris_k), "K", "penalty on edge-like corners", .least = 0,
     .most = 0.25},
    {"harris-window", 0, OPTION_INT, PARAM(harris_window), "PIXELS",
     "odd side of the window that gives the response", .least = 3, .most = FEATURES_MAX_WINDOW},
    {"patch", 0, OPTION_INT, PARAM(patch), "PIXELS",
     "odd diameter of the disc that gives the angle", .least = 3, .most = FEATURES_MAX_PATCH},
    {"descriptor", 0, OPTION_CHOICE, offsetof(Settings, descriptor), "TYPE",
     "what describes each point", .choices = DESCRIPTORS},
    {0},
};

static const Preset PRESETS[] = {
    {"default", "the same as classic in this release", &FEATURES_CLASSIC},
    {"classic", "FAST-9 on 8 levels, ranked by Harris response, 15 pixels apart",
     &FEATURES_CLASSIC},
    {0},
};

static const Format FORMATS[] = {FORMAT_TSV, FORMAT_UNKNOWN};

static bool configure(void *settings, Pipeline *pipeline, Error *error) {
    (void)pipeline;
    return features_check_params(&((const Settings *)settings)->params, error);
}

static void *create(Device *device, const void *settings, size_t width, size_t height,
                    Error *error) {
    Plan *plan = memory_allocate(1, sizeof *plan, error);
    if (!plan)
        return NULL;
    const FeaturesParams *params = &((const Settings *)settings)->params;
    *plan = (Plan){device, features_create(device, params, width, height, error)};
    if (!plan->detector) {
        free(plan);
        return NULL;
    }
    return plan;
}

static void destroy(void *context) {
    Plan *plan = context;
    features_destroy(plan->detector);
    free(plan);
}

static void estimate(void *context, const StagedItem *staged) {
    const Plan *plan = context;
    features_detect(plan->detector, &staged->frames[0]);
}

static bool fetch(void *context, Item *item, Error *error) {
    const Plan *plan = context;
    const Features *features = features_result(plan->detector);
    uint32_t count = 0;
    device_download(plan->device, &count, features->count, sizeof count);
    if (!device_wait(plan->device, error))
        return false;
    if (count == 0)
        return true;
    Keypoint *points = buffer_extend(&item->records, count * sizeof *points, error);
    if (!points)
        return false;
    device_download(plan->device, points, features->points, count * sizeof *points);
    return device_wait(plan->device, error);
}

// An angle that would be rounded up to a full turn is written as 0.
static double printable_angle(float angle) {
    return angle < 359.995 ? angle : 0;
}

static bool encode(const void *settings, const Item *item, Encoding *encoding, Error *error) {
    (void)settings;
    if (!buffer_printf(&encoding->header, error, "frame\tx\ty\tsize\tangle\tresponse\tlevel\n"))
        return false;
    const Keypoint *points = (const Keypoint *)item->records.data;
    for (size_t i = 0; i < item->records.size / sizeof *points; i++) {
        const Keypoint *point = &points[i];
        if (!buffer_printf(&encoding->body, error, "%zu\t%.3f\t%.3f\t%.2f\t%.2f\t%.6g\t%d\n",
                           item->index, point->x, point->y, point->size,
                           printable_angle(point->angle), point->response, point->level))
            return false;
    }
    return true;
}

static const Tool TOOL = {
    .command =
        {
            .name = "cv-features",
            .operands = "IMAGES...",
            .summary = "Finds oriented corners at several scales, and writes them strongest first\n"
                       "as a table: frame x y size angle response level.",
            .examples = "cv-features -n 2000 photo.jpg > points.tsv\n"
                        "cv-features --radius 5 frames/ -o points/%s.tsv\n"
                        "cv-features a.png | cv-lk -P - a.png b.png",
            .options = OPTIONS,
            .presets = PRESETS,
            .params_size = sizeof(FeaturesParams),
            .formats = FORMATS,
            .least_operands = 1,
            .computes = true,
        },
    .grouping = GROUP_SINGLE,
    .configure = configure,
    .create = create,
    .destroy = destroy,
    .estimate = estimate,
    .fetch = fetch,
    .encode = encode,
};

int main(int argc, char **argv) {
    Settings settings = {.descriptor = DESCRIPTOR_NONE};
    return runner_main(&TOOL, &settings, argc, argv);
}
