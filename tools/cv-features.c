// Keypoints and their descriptors.
#include "tools/features/keypoint_text.h"

#define SETTING(member) .offset = offsetof(ExtractorSettings, member)

static const char *const DETECTORS[] = {
    [FEATURES_FAST] = "fast", [FEATURES_HARRIS] = "harris", NULL};

static const Option OPTIONS[] = {
    {"count", 'n', OPTION_INT, SETTING(params.count), .value = "N", .least = 1,
     .most = IMAGE_MAX_PIXELS, .zero_word = "all", .help = "most points an image"},
    {"descriptor", 0, OPTION_CHOICE, SETTING(descriptor), .value = "TYPE",
     .choices = DESCRIPTOR_NAMES, .help = "what describes each point"},
    {"mask", 'm', OPTION_PATH, SETTING(mask.path), .value = "MASK",
     .help = "a picture of the images' size; no point lies where it is zero"},
    {"points", 'P', OPTION_PATH, SETTING(points_path), .value = "POINTS",
     .help = "describe these points, in their order, instead of detecting; columns named size and "
             "angle are used"},
    {"detector", 0, OPTION_CHOICE, SETTING(params.detector), .value = "NAME", .choices = DETECTORS,
     .help = "FAST-9 corners on whole pixels, or peaks of the Harris response between pixels"},
    {"radius", 0, OPTION_INT, SETTING(params.radius), .value = "PIXELS", .least = 0,
     .most = FEATURES_MAX_RADIUS, .help = "least distance between a level's points"},
    {"levels", 0, OPTION_INT, SETTING(params.levels), .value = "N", .least = 1,
     .most = FEATURES_MAX_LEVELS, .help = "pyramid levels, counting the image itself"},
    {"scale", 0, OPTION_FLOAT, SETTING(params.scale), .value = "RATIO", .least = 1.01, .most = 2,
     .help = "of a level's size to the next one's"},
    {"threshold", 0, OPTION_FLOAT, SETTING(params.threshold), .value = "GREY", .least = 0,
     .most = 255, .help = "contrast that a corner must exceed, where white is 255"},
    {"harris-k", 0, OPTION_FLOAT, SETTING(params.harris_k), .value = "K", .least = 0, .most = 0.25,
     .help = "penalty on edge-like corners"},
    {"harris-window", 0, OPTION_INT, SETTING(params.harris_window), .value = "PIXELS", .least = 3,
     .most = FEATURES_MAX_WINDOW, .help = "odd side of the window that gives the response"},
    {"patch", 0, OPTION_INT, SETTING(params.patch), .value = "PIXELS", .least = 3,
     .most = FEATURES_MAX_PATCH,
     .help = "odd width of the patch that gives the angle and the descriptor"},
    {"taper", 0, OPTION_SWITCH, SETTING(params.taper),
     .help = "let the patch's rim count less towards the angle"},
    {0},
};

static const Preset PRESETS[] = {
    {"default", "for matching: Harris peaks between pixels on 8 levels, 3 pixels apart",
     &FEATURES_DEFAULT},
    {"classic", "FAST-9 on 8 levels, ranked by Harris response, 15 pixels apart",
     &FEATURES_CLASSIC},
    {0},
};

static const Format FORMATS[] = {FORMAT_TSV, FORMAT_COLMAP, FORMAT_UNKNOWN};

static bool configure(void *context, Batch *batch, Error *error) {
    const ExtractorSettings *settings = context;
    if (settings->mask.path && settings->points_path)
        return error_set(error, "-m cannot be used with -P, which keeps a row for every point");
    batch_add_side_input(batch, settings->mask.path ? settings->mask.path : settings->points_path);
    return features_check_params(&settings->params, error);
}

static bool encode(const void *settings, Item *item, Encoding *encoding, Error *error) {
    const Extraction found = extractor_result(settings, item);
    return encoding->format == FORMAT_COLMAP
               ? keypoints_to_colmap(&found, &encoding->body, error)
               : keypoints_to_table(&found, item->index, encoding, error);
}

static const Tool TOOL = {
    .command =
        {
            .name = "cv-features",
            .operands = "IMAGES...",
            .summary = "Finds and describes oriented corners at several scales, and writes them\n"
                       "strongest first as a table: frame x y size angle response level, and the\n"
                       "descriptor in hex.",
            .examples = "cv-features -n 2000 photo.jpg > points.tsv\n"
                        "cv-features --descriptor sift photos/ -o points/%s.tsv\n"
                        "cv-features -P marks.csv photo.jpg\n"
                        "cv-features -f colmap photos/ -o keypoints/%f.txt",
            .options = OPTIONS,
            .presets = PRESETS,
            .params_size = sizeof(FeaturesParams),
            .formats = FORMATS,
            .least_operands = 1,
            .computes = true,
        },
    .grouping = GROUP_SINGLE,
    .configure = configure,
    .load = extractor_load,
    .unload = extractor_unload,
    .mask = extractor_mask,
    .create = extractor_create,
    .destroy = extractor_destroy,
    .begin = extractor_begin,
    .estimate = extractor_estimate,
    .fetch = extractor_fetch,
    .encode = encode,
};

int main(int argc, char **argv) {
    ExtractorSettings settings = {.descriptor = FEATURES_BAD256};
    return runner_main(&TOOL, &settings, argc, argv);
}
