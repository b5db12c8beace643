// Disparity to metric depth or a point cloud.
#include "common/base/path.h"
#include "common/cli/options.h"
#include "common/cli/pipeline.h"
#include "common/cli/report.h"
#include "tools/depth/triangulate.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const char *calibration_path, *colour_path;
    Cameras cameras;
    float focal, baseline, centre_x, centre_y, doffs, max_depth; // NaN where not given
    Geometry geometry;
} Settings;

#define SETTING(member) .offset = offsetof(Settings, member)

static const char *const CAMERAS[] = {"auto", "colour", "grey", NULL};
static const char *const UNITS[] = {"m", "mm", NULL};
static const Format FORMATS[] = {FORMAT_PFM, FORMAT_PNG, FORMAT_TIFF,
                                 FORMAT_NPY, FORMAT_PLY, FORMAT_UNKNOWN};

static const Option OPTIONS[] = {
    {"calibration", 'c', OPTION_TEXT, SETTING(calibration_path), .value = "CALIB",
     .help = "a Middlebury or KITTI calibration file; the options below override its values"},
    {"cameras", 0, OPTION_CHOICE, SETTING(cameras), .value = "PAIR", .choices = CAMERAS,
     .help = "KITTI's colour cameras 2 and 3, or its grey 0 and 1; auto prefers colour"},
    {"focal", 0, OPTION_FLOAT, SETTING(focal), .value = "PIXELS", .least = 1e-3, .most = 1e9,
     .help = "focal length"},
    {"baseline", 0, OPTION_FLOAT, SETTING(baseline), .value = "METRES", .least = 1e-9, .most = 1e9,
     .help = "distance between the cameras"},
    {"doffs", 0, OPTION_FLOAT, SETTING(doffs), .value = "PIXELS", .least = -1e6, .most = 1e6,
     .help = "added to each disparity: the right cx less the left"},
    {"cx", 0, OPTION_FLOAT, SETTING(centre_x), .value = "X", .least = -1e6, .most = 1e6,
     .help = "the left camera's principal point; by default the image's middle"},
    {"cy", 0, OPTION_FLOAT, SETTING(centre_y), .value = "Y", .least = -1e6, .most = 1e6,
     .help = "its row"},
    {"colour", 0, OPTION_TEXT, SETTING(colour_path), .value = "LEFT",
     .help = "colour the cloud from the left view: a file, or a folder or stream in step"},
    {"max-depth", 0, OPTION_FLOAT, SETTING(max_depth), .value = "METRES", .least = 1e-9,
     .most = 1e12, .help = "leave out what is farther"},
    {"unit", 0, OPTION_CHOICE, SETTING(geometry.unit), .value = "UNIT", .choices = UNITS,
     .help = "of pfm, tiff, npy and ply; png is always in mm"},
    {0},
};

static const Command COMMAND = {
    .name = "cv-depth",
    .operands = "[DISPARITY...]",
    .summary =
        "Depth in metres, or a point cloud, from disparity: baseline x focal / (disparity + "
        "doffs).\n"
        "Unknown pixels are +inf in pfm, tiff and npy, 0 in png, and left out of ply. With no\n"
        "operand, it reads stdin.",
    .examples = "cv-sgm l.png r.png | cv-depth -c calib.txt --colour l.png -o cloud.ply\n"
                "cv-depth --focal 720 --baseline 0.54 --max-depth 65 disparity/ -o depth/%s.png",
    .options = OPTIONS,
    .formats = FORMATS,
};

static bool check_usage(const Settings *settings, const Invocation *invocation, Error *error) {
    const char *calibration = settings->calibration_path;
    if (!calibration && (isnan(settings->focal) || isnan(settings->baseline)))
        return error_set(error, "give -c CALIB, or both --focal and --baseline");
    if (settings->colour_path &&
        (invocation->format != FORMAT_PLY || invocation->operand_count > 1))
        return error_set(
            error, "--colour goes with ply output and one file, folder or stream of disparity");
    if (path_is_dash(invocation->operands[0]) && isatty(STDIN_FILENO))
        return error_set(error, "no disparity: name a file or pipe one in (-h shows examples)");
    return true;
}

static double given_or(float given, double otherwise) {
    return isnan(given) ? otherwise : given;
}

static bool load_geometry(Settings *settings, Format format, Error *error) {
    Calibration *camera = &settings->geometry.camera;
    *camera = (Calibration){.centre_x = NAN, .centre_y = NAN};
    if (settings->calibration_path &&
        !calibration_read_file(settings->calibration_path, settings->cameras, camera, error))
        return false;
    // The file's size no longer matters once all that it gives in pixels, and is used, is replaced.
    if (!isnan(settings->focal) && (camera->doffs == 0 || !isnan(settings->doffs)) &&
        (format != FORMAT_PLY || !isnan(settings->centre_x + settings->centre_y)))
        camera->width = camera->height = 0;
    camera->focal_x = given_or(settings->focal, camera->focal_x);
    camera->focal_y = given_or(settings->focal, camera->focal_y);
    camera->centre_x = given_or(settings->centre_x, camera->centre_x);
    camera->centre_y = given_or(settings->centre_y, camera->centre_y);
    camera->doffs = given_or(settings->doffs, camera->doffs);
    camera->baseline = given_or(settings->baseline, camera->baseline);
    settings->geometry.max_depth = given_or(settings->max_depth, INFINITY);
    return true;
}

// A calibration for another size would give wrong depths that look right.
static bool check_size(void *context, Item *item, Error *error) {
    const Settings *settings = context;
    const Calibration *camera = &settings->geometry.camera;
    const Image *disparity = &item->inputs[0]->image;
    if (camera->width == 0 || camera->height == 0 ||
        (camera->width == disparity->width && camera->height == disparity->height))
        return true;
    return error_set(error,
                     "the disparity is %zux%zu but %s is for %zux%zu; give --focal, --cx, --cy and "
                     "--doffs for this size",
                     disparity->width, disparity->height, settings->calibration_path, camera->width,
                     camera->height);
}

static bool encode(const void *context, const Item *item, Encoding *encoding, Error *error) {
    const Geometry *geometry = &((const Settings *)context)->geometry;
    const Image *disparity = &item->inputs[0]->image;
    if (encoding->format != FORMAT_PLY)
        return triangulate_map(geometry, disparity, encoding->format, &encoding->body, error);
    return triangulate_cloud(geometry, disparity, item->input_count > 1 ? item->inputs[1] : NULL,
                             &encoding->body, error);
}

static void report_geometry(const Geometry *geometry, Format format) {
    const Calibration *camera = &geometry->camera;
    report_detail("focal %g px, doffs %g px, baseline %g m; writing %s", camera->focal_x,
                  camera->doffs, camera->baseline,
                  unit_name(format == FORMAT_PNG ? UNIT_MILLIMETRES : geometry->unit));
    if (!isnan(camera->centre_x + camera->centre_y))
        report_detail("principal point (%g, %g)", camera->centre_x, camera->centre_y);
}

int main(int argc, char **argv) {
    Settings settings = {.focal = NAN,
                         .baseline = NAN,
                         .centre_x = NAN,
                         .centre_y = NAN,
                         .doffs = NAN,
                         .max_depth = NAN};
    Invocation invocation;
    Error error;
    int status = EXIT_FAILURE;
    if (!options_parse(&COMMAND, argc, argv, &settings, &invocation, &status))
        return status;
    char *with_colour[] = {invocation.operands[0], (char *)settings.colour_path};
    Pipeline pipeline = pipeline_for(&invocation);
    if (settings.colour_path) {
        pipeline.operands = with_colour;
        pipeline.operand_count = COUNT_OF(with_colour);
        pipeline.grouping = GROUP_ZIPPED;
    }
    pipeline.side_inputs[0] = settings.calibration_path;
    pipeline.content = CONTENT_DISPARITY;
    pipeline.partner_content = CONTENT_COLOUR;
    pipeline.tool = &settings;
    pipeline.compute = check_size;
    pipeline.encode = encode;
    const bool usable =
        check_usage(&settings, &invocation, &error) && pipeline_check_stdin(&pipeline, &error);
    if (!usable || !load_geometry(&settings, invocation.format, &error)) {
        report_error("%s", error.text);
        return usable ? EXIT_FAILURE : EXIT_USAGE;
    }
    report_geometry(&settings.geometry, invocation.format);
    return pipeline_run(&pipeline);
}
