#include "tools/depth/ranging.h"

#include "common/cli/report.h"

#include <math.h>

static bool configure(const DepthSettings *settings, Batch *batch, Error *error) {
    const char *calibration = settings->calibration_path, *colour = settings->colour_path;
    if (!calibration && (isnan(settings->focal) || isnan(settings->baseline)))
        return error_usage(error, "give -c CALIB, or both --focal and --baseline");
    batch_add_side_input(batch, calibration);
    batch_set_content(batch, CONTENT_DISPARITY);
    if (!colour)
        return true;
    if (batch->invocation.format != FORMAT_PLY || inputs_operand_count(batch->inputs) > 1)
        return error_usage(
            error, "--colour goes with ply output and one file, folder or stream of disparity");
    batch->layout.grouping = GROUP_ZIPPED;
    batch->layout.readers[1] = frame_reader_for(CONTENT_COLOUR);
    Buffer both = {0};
    return buffer_printf(&both, error, "%s%c%s", inputs_operand(batch->inputs, 0), '\0', colour) &&
           inputs_replace(batch->inputs, &both, 2, error);
}

static double given_or(float given, double otherwise) {
    return isnan(given) ? otherwise : given;
}

static bool load_geometry(DepthSettings *settings, Format format, Error *error) {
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
    const DepthSettings *settings = context;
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

static bool encode(const void *context, Item *item, Encoding *encoding, Error *error) {
    const Geometry *geometry = &((const DepthSettings *)context)->geometry;
    const Image *disparity = &item->inputs[0]->image;
    if (encoding->format != FORMAT_PLY)
        return triangulate_map(geometry, disparity, encoding->format, &encoding->body, error);
    return triangulate_cloud(geometry, disparity,
                             item->input_count > 1 ? &item->inputs[1]->image : NULL,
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

int ranging_run(Batch *batch, void *context) {
    DepthSettings *settings = context;
    const Format format = batch->invocation.format;
    Error error;
    batch->tool = settings;
    batch->worker.compute = check_size;
    batch->encode = encode;
    if (!configure(settings, batch, &error) || !batch_check_stdin(batch, &error) ||
        !load_geometry(settings, format, &error))
        return report_failure(&error);
    report_geometry(&settings->geometry, format);
    return batch_run(batch);
}
