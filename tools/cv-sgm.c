// Disparity of a rectified stereo pair by semi-global matching.
#include "tools/sgm/maps.h"
#include "tools/sgm/stereo.h"

#define SETTING(member) .offset = offsetof(StereoSettings, member)

static const char *const CENSUSES[] = {"5x5-gradient", "5x5", "symmetric-9x7", NULL};
static const char *const PATHS[] = {"4", "8", NULL};
static const char *const SUBPIXELS[] = {"none", "parabola", "equiangular", NULL};
static const Format FORMATS[] = {FORMAT_PFM, FORMAT_PNG, FORMAT_TIFF, FORMAT_NPY, FORMAT_UNKNOWN};

static const Option OPTIONS[] = {
    {"disparities", 'D', OPTION_INT, SETTING(params.disparities), .value = "N", .least = 1,
     .most = SGM_MAX_DISPARITIES, .zero_word = "auto", .help = "how many disparities to search"},
    {"min-disparity", 0, OPTION_INT, SETTING(params.min_disparity), .value = "N",
     .least = -IMAGE_MAX_SIDE, .most = IMAGE_MAX_SIDE, .help = "the first of them"},
    {"fill", 0, OPTION_SWITCH, SETTING(params.fill),
     .help = "give holes the disparity of the background beside them"},
    {"confidence", 0, OPTION_PATH, SETTING(confidence_path), .value = "PATH",
     .help = "also write how clearly each match won, from 0 to 1; a file or a template"},
    {"mask", 'm', OPTION_PATH, SETTING(mask.path), .value = "MASK",
     .help = "leave out the left pixels that are zero in this picture"},
    {"side-by-side", 0, OPTION_SWITCH, SETTING(side_by_side),
     .help = "each frame of the operands holds the left view and then the right"},
    {"memory", 0, OPTION_BYTES, SETTING(memory), .value = "SIZE",
     .help = "work in strips where a pair would take more, such as 2G; by default what the device "
             "has free"},
    {"census", 0, OPTION_CHOICE, SETTING(params.census), .value = "WINDOW", .choices = CENSUSES,
     .help = "what describes a pixel"},
    {"paths", 0, OPTION_CHOICE, SETTING(params.paths), .value = "N", .choices = PATHS,
     .help = "directions in which costs are summed"},
    {"p1", 0, OPTION_INT, SETTING(params.p1), .value = "COST", .most = SGM_MAX_PENALTY,
     .help = "penalty for a step of one disparity"},
    {"p2", 0, OPTION_INT, SETTING(params.p2), .value = "COST", .most = SGM_MAX_PENALTY,
     .help = "penalty for a larger jump"},
    {"edge-gain", 0, OPTION_FLOAT, SETTING(params.edge_gain), .value = "GAIN", .most = 100,
     .help = "p2 is divided by 1 + GAIN x the step in grey level"},
    {"uniqueness", 0, OPTION_FLOAT, SETTING(params.uniqueness), .value = "SHARE", .least = 0.01,
     .most = 1, .help = "a match must cost less than this share of its rival; 1 accepts all"},
    {"subpixel", 0, OPTION_CHOICE, SETTING(params.subpixel), .value = "FIT", .choices = SUBPIXELS,
     .help = "how fractions of a pixel are found"},
    {"median", 0, OPTION_SWITCH, SETTING(params.median), .help = "3x3 median filter"},
    {"lr-tolerance", 0, OPTION_INT, SETTING(params.lr_tolerance), .value = "PIXELS", .least = -1,
     .most = SGM_MAX_DISPARITIES, .help = "how far the two views may disagree; -1 skips the check"},
    {"speckle-size", 0, OPTION_INT, SETTING(params.speckle_size), .value = "PIXELS",
     .most = IMAGE_MAX_PIXELS, .help = "smaller regions become unknown"},
    {"speckle-step", 0, OPTION_FLOAT, SETTING(params.speckle_step), .value = "PIXELS",
     .most = SGM_MAX_DISPARITIES, .help = "the largest step within a region"},
    {"edge-median", 0, OPTION_SWITCH, SETTING(params.edge_median),
     .help = "replace outliers by the median of the neighbours that look like them"},
    {0},
};

static const Preset PRESETS[] = {
    {"default", "the most accurate: jumps follow edges, and speckles are removed", &SGM_DEFAULT},
    {"classic", "the usual GPU formulation: symmetric census, 8 paths, fixed penalties",
     &SGM_CLASSIC},
    {0},
};

static bool configure(void *context, Batch *batch, Error *error) {
    const StereoSettings *settings = context;
    batch_add_side_input(batch, settings->mask.path);
    batch->most_in_flight = settings->memory > 0 ? 1 : 0;
    const char *list = batch->invocation.list;
    const size_t count = inputs_operand_count(batch->inputs);
    const bool listed = batch->layout.grouping == GROUP_LISTED;
    if (listed && settings->side_by_side)
        return error_set(error, "--side-by-side takes a list of single paths, not of pairs");
    if (settings->side_by_side)
        batch->layout.grouping = GROUP_SINGLE;
    else if (!listed && list && count != 2)
        return error_set(error, "%s: each line needs LEFT and RIGHT with a tab between",
                         source_name(list));
    else if (!listed && count != 2)
        return error_set(error,
                         "expected LEFT RIGHT but got %zu operand%s; for both views in one frame, "
                         "use --side-by-side",
                         count, count == 1 ? "" : "s");
    SgmParams params = settings->params;
    params.disparities = max_int(params.disparities, 1);
    return batch_add_output(batch, settings->confidence_path, FORMATS, error) &&
           sgm_check_params(&params, error);
}

static const Tool TOOL = {
    .command = {.name = "cv-sgm",
                .operands = "LEFT RIGHT",
                .summary = "Disparity of a rectified stereo pair, by semi-global matching: x in "
                           "the left view minus x\n"
                           "in the right. LEFT and RIGHT are two files, folders or streams.",
                .examples = "cv-sgm left.png right.png -o disparity.pfm\n"
                            "cv-sgm -D auto --fill left.png right.png | cv-viz - -o disparity.png\n"
                            "cv-sgm -D 192 image_2/ image_3/ -o disparity/%s.png\n"
                            "cv-sgm --side-by-side camera.y4m -o disparity/%05d.pfm",
                .options = OPTIONS,
                .presets = PRESETS,
                .params_size = sizeof(SgmParams),
                .formats = FORMATS,
                .least_operands = 1,
                .computes = true,
                .takes_pairs = true},
    .grouping = GROUP_ZIPPED,
    .configure = configure,
    .load = stereo_load,
    .unload = stereo_unload,
    .mask = stereo_mask,
    .create = stereo_create,
    .destroy = stereo_destroy,
    .begin = stereo_begin,
    .estimate = stereo_estimate,
    .fetch = stereo_fetch,
    .encode = maps_encode,
};

int main(int argc, char **argv) {
    StereoSettings settings = {0};
    return runner_main(&TOOL, &settings, argc, argv);
}
