// Follows points through a sequence of frames.
#include "kernels/features/features.h"
#include "tools/lk/tables.h"

#define SETTING(member) .offset = offsetof(TrackerSettings, member)

static const char *const MOTIONS[] = {[MODEL_NONE] = "none",
                                      [MODEL_SIMILARITY] = "similarity",
                                      [MODEL_AFFINE] = "affine",
                                      [MODEL_HOMOGRAPHY] = "homography",
                                      NULL};
static const Format FORMATS[] = {FORMAT_TSV, FORMAT_UNKNOWN};

static const Option OPTIONS[] = {
    {"points", 'P', OPTION_PATH, SETTING(points_path), .value = "FILE",
     .help = "follow these points instead of detected corners: x and y on each line, or a table; "
             "- is stdin"},
    {"grid", 0, OPTION_INT, SETTING(grid), .value = "PIXELS", .least = 1, .most = IMAGE_MAX_SIDE,
     .zero_word = "none", .help = "follow a regular grid of this spacing instead"},
    {"count", 'n', OPTION_INT, SETTING(count), .value = "N", .least = 1, .most = IMAGE_MAX_PIXELS,
     .help = "most detected corners to follow at a time"},
    {"radius", 0, OPTION_INT, SETTING(radius), .value = "PIXELS", .least = 1,
     .most = FEATURES_MAX_RADIUS, .help = "least distance from a new corner to any live track"},
    {"threshold", 0, OPTION_FLOAT, SETTING(threshold), .value = "GREY", .most = 255,
     .help = "contrast that a corner must exceed, where white is 255"},
    {"replenish", 0, OPTION_SWITCH, SETTING(replenish),
     .help = "start corners or grid points in every frame, and not only the first"},
    {"mask", 'm', OPTION_PATH, SETTING(mask.path), .value = "MASK",
     .help = "no track starts or goes on where this picture is zero"},
    {"motion", 0, OPTION_CHOICE, SETTING(motion), .value = "MODEL", .choices = MOTIONS,
     .help = "write the transform from each frame to the next instead of the tracks"},
    {"motion-tolerance", 0, OPTION_FLOAT, SETTING(motion_tolerance), .value = "PIXELS",
     .least = 0.01, .most = 1000, .help = "a track this near the transform is an inlier"},
    {"tracks", 0, OPTION_PATH, SETTING(tracks_path), .value = "PATH",
     .help = "with --motion, also write the tracks; a file or a template"},
    {"window", 0, OPTION_INT, SETTING(params.window), .value = "N", .least = LK_MIN_WINDOW,
     .most = LK_MAX_WINDOW, .help = "side of the window around a point, odd"},
    {"levels", 0, OPTION_INT, SETTING(params.levels), .value = "N", .least = 1,
     .most = LK_MAX_LEVELS,
     .help = "most pyramid levels, counting the frame itself; each is larger than the window"},
    {"iterations", 0, OPTION_INT, SETTING(params.iterations), .value = "N", .least = 1,
     .most = LK_MAX_ITERATIONS, .help = "most steps on a level"},
    {"epsilon", 0, OPTION_FLOAT, SETTING(params.epsilon), .value = "PIXELS", .most = 10,
     .help = "a step this short ends a level"},
    {"min-eigenvalue", 0, OPTION_FLOAT, SETTING(params.min_eigenvalue), .value = "X", .most = 100,
     .help = "a track with less texture than this ends as flat"},
    {"robust", 0, OPTION_SWITCH, SETTING(params.robust),
     .help = "favour the window's centre, damp strong edges, and discount changes of lighting"},
    {"min-correlation", 0, OPTION_FLOAT, SETTING(params.min_correlation), .value = "R",
     .least = 0.001, .most = 1, .zero_word = "none",
     .help = "a track whose windows correlate less ends as residual"},
    {"backward-tolerance", 0, OPTION_FLOAT, SETTING(params.backward_tolerance), .value = "PIXELS",
     .least = 0.001, .most = IMAGE_MAX_SIDE, .zero_word = "none",
     .help = "a track that leads back to further from its start ends as backward"},
    {"retry", 0, OPTION_SWITCH, SETTING(params.retry),
     .help = "try failed tracks again from the motion of their neighbours"},
    {0},
};

static const Preset PRESETS[] = {
    {"default", "small robust windows on all levels; matches are checked, and failures retried",
     &LK_DEFAULT},
    {"classic", "Bouguet's tracker with its usual settings, and no checks", &LK_CLASSIC},
    {0},
};

static bool configure(void *context, Batch *batch, Error *error) {
    const TrackerSettings *settings = context;
    batch->chained = true;
    batch_add_side_input(batch, settings->points_path);
    batch_add_side_input(batch, settings->mask.path);
    if (settings->points_path && settings->grid > 0)
        return error_set(error, "give -P or --grid, not both");
    if (settings->tracks_path && settings->motion == MODEL_NONE)
        return error_set(error, "--tracks goes with --motion; for the tracks alone, use -o");
    return batch_add_output(batch, settings->tracks_path, FORMATS, error) &&
           lk_check_params(&settings->params, error);
}

static const Tool TOOL = {
    .command = {.name = "cv-lk",
                .operands = "FRAMES...",
                .summary =
                    "Follows points through a sequence of frames by pyramidal Lucas-Kanade: its "
                    "own corners,\n"
                    "a grid, or given points. Writes a table: frame id x y status residual. The "
                    "status is new,\n"
                    "ok, or why the track ends there: outside, masked, flat, residual or backward.",
                .examples = "cv-lk frames/ -o tracks.tsv\n"
                            "cv-features a.png | cv-lk -P - a.png b.png\n"
                            "cv-lk --grid 16 -m road.png clip.y4m\n"
                            "cv-lk --motion similarity clip.y4m -o shake.tsv",
                .options = OPTIONS,
                .presets = PRESETS,
                .params_size = sizeof(LkParams),
                .formats = FORMATS,
                .least_operands = 1,
                .computes = true},
    .grouping = GROUP_CONSECUTIVE,
    .configure = configure,
    .load = tracker_load,
    .unload = tracker_unload,
    .mask = tracker_mask,
    .create = tracker_create,
    .destroy = tracker_destroy,
    .begin = tracker_begin,
    .prepare = tracker_prepare,
    .estimate = tracker_estimate,
    .fetch = tracker_fetch,
    .encode = tables_encode,
};

int main(int argc, char **argv) {
    TrackerSettings settings = {
        .count = 1000, .radius = 10, .threshold = 5, .replenish = true, .motion_tolerance = 1};
    return runner_main(&TOOL, &settings, argc, argv);
}
