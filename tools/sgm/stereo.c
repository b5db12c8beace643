#include "tools/sgm/stereo.h"

#include "common/base/memory.h"
#include "common/cli/report.h"
#include "tools/sgm/range.h"

#include <stdlib.h>

// What --memory sets aside for a pair's files, frames, maps and their encodings.
enum { PIPELINE_BYTES_PER_PIXEL = 20, CONFIDENCE_BYTES_PER_PIXEL = 8 };

// After the first pair, one is surveyed only when this much more of it is unknown.
static const double SUSPICIOUS_RISE = 0.1;

typedef struct {
    Device *device;
    const StereoSettings *settings;
    int width, height; // of one view
    uint8_t *mask;
    SgmParams params; // those of `sgm`
    Sgm *sgm;
    SgmSurvey survey;
    double unknown_share_to_survey;
} Stereo;

void *stereo_create(Device *device, const void *context, size_t width, size_t height,
                    Error *error) {
    const StereoSettings *settings = context;
    const Image *mask = &settings->mask;
    if (settings->side_by_side && width % 2 != 0) {
        error_format(error, "a side-by-side frame needs an even width, not %zu", width);
        return NULL;
    }
    width /= settings->side_by_side ? 2 : 1;
    if (mask->data && (mask->width != width || mask->height != height)) {
        error_format(error, "the view is %zux%zu but the mask %s is %zux%zu", width, height,
                     settings->mask_path, mask->width, mask->height);
        return NULL;
    }
    Stereo *stereo = memory_allocate(1, sizeof *stereo, error);
    if (!stereo)
        return NULL;
    *stereo = (Stereo){
        .device = device, .settings = settings, .width = (int)width, .height = (int)height};
    if (mask->data) {
        stereo->mask = device_allocate(device, width * height, error);
        if (!stereo->mask) {
            free(stereo);
            return NULL;
        }
        device_upload(device, stereo->mask, mask->data, width * height);
    }
    return stereo;
}

void stereo_destroy(void *plan) {
    Stereo *stereo = plan;
    sgm_destroy(stereo->sgm);
    device_free(stereo->device, stereo->mask);
    free(stereo);
}

static bool survey(Stereo *stereo, const Item *item, Error *error) {
    const Input *left = item->inputs[0], *right = item->inputs[item->input_count - 1];
    const size_t width = (size_t)stereo->width;
    const SurveyView views[2] = {
        {&left->image, 0, width, left->white},
        {&right->image, stereo->settings->side_by_side ? width : 0, width, right->white}};
    return sgm_survey(stereo->device, views, &stereo->survey, error);
}

static bool make_plan(Stereo *stereo, Error *error) {
    const StereoSettings *settings = stereo->settings;
    SgmShape shape = {stereo->width, stereo->height,
                      .confidence = settings->confidence_path != NULL};
    const size_t aside =
        pixel_index(0, shape.height, shape.width) *
        (PIPELINE_BYTES_PER_PIXEL + (shape.confidence ? CONFIDENCE_BYTES_PER_PIXEL : 0));
    if (settings->memory > 0) {
        const size_t least = aside + sgm_least_memory(stereo->device, &stereo->params, &shape);
        if (settings->memory < least)
            return error_set(error, "%dx%d with %d disparities needs at least --memory %zuM",
                             shape.width, shape.height, stereo->params.disparities,
                             memory_in_mebibytes(least));
        shape.memory_limit = settings->memory - aside;
    }
    stereo->sgm = sgm_create(stereo->device, &stereo->params, &shape, error);
    if (!stereo->sgm)
        return false;
    report_detail("range: %d to %d; strips: %d", stereo->params.min_disparity,
                  stereo->params.min_disparity + stereo->params.disparities - 1,
                  sgm_strip_count(stereo->sgm));
    report_detail("memory: %zu MiB", memory_in_mebibytes(sgm_memory_bytes(stereo->sgm) + aside));
    return true;
}

bool stereo_begin(void *plan, const Item *item, const StagedItem *staged, bool *replanned,
                  Error *error) {
    Stereo *stereo = plan;
    SgmParams params = stereo->settings->params;
    (void)staged;
    if (params.disparities == 0 &&
        !(survey(stereo, item, error) && range_choose(&stereo->survey, &params, error)))
        return false;
    *replanned = !stereo->sgm || params.disparities != stereo->params.disparities;
    if (!*replanned)
        return true;
    sgm_destroy(stereo->sgm);
    stereo->sgm = NULL;
    stereo->params = params;
    return make_plan(stereo, error);
}

void stereo_estimate(void *plan, const StagedItem *staged) {
    const Stereo *stereo = plan;
    const Frame *left = &staged->frames[0];
    const size_t view_bytes = (size_t)stereo->width * (left->deep ? sizeof(float) : 1);
    const void *right = stereo->settings->side_by_side ? (const char *)left->samples + view_bytes
                                                       : staged->frames[1].samples;
    sgm_run(stereo->sgm, &(SgmViews){left->samples, right, left->width, left->deep, stereo->mask});
}

static double unknown_share(const Image *disparity) {
    const float *values = disparity->data;
    const size_t count = image_sample_count(disparity);
    uint32_t unknown = 0;
    for (size_t i = 0; i < count; i++)
        unknown += values[i] == INFINITY;
    return (double)unknown / (double)count;
}

// Once is enough for pairs of one size.
static void warn_about_range(Stereo *stereo, const Item *item) {
    const double unknown = unknown_share(&item->results[RESULT_DISPARITY]);
    if (unknown < stereo->unknown_share_to_survey)
        return;
    stereo->unknown_share_to_survey = unknown + SUSPICIOUS_RISE;
    Error advice;
    if (stereo->settings->params.disparities > 0 && !survey(stereo, item, &advice)) {
        report_detail("the range was not checked: %s", advice.text);
    } else if (!range_covers_scene(&stereo->survey, &stereo->params, &advice)) {
        report_warning("%s: %s", item->inputs[0]->name, advice.text);
        stereo->unknown_share_to_survey = INFINITY;
    }
}

bool stereo_fetch(void *plan, Item *item, Error *error) {
    Stereo *stereo = plan;
    const float *maps[] = {[RESULT_DISPARITY] = sgm_disparity(stereo->sgm),
                           [RESULT_CONFIDENCE] = sgm_confidence(stereo->sgm)};
    for (size_t i = 0; i < COUNT_OF(maps) && maps[i]; i++) {
        Image *map = &item->results[i];
        if (!image_reshape(map, (size_t)stereo->width, (size_t)stereo->height, 1, SAMPLE_F32,
                           error))
            return false;
        device_download(stereo->device, map->data, maps[i], image_byte_count(map));
    }
    if (!device_wait(stereo->device, error))
        return false;
    if (report_shows_warnings())
        warn_about_range(stereo, item);
    return true;
}
