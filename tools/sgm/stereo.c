#include "tools/sgm/stereo.h"

#include "common/base/memory.h"
#include "common/cli/report.h"
#include "tools/sgm/range.h"
#include "tools/support/transfer.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

// After the first pair, one is surveyed only when this much more of it found no match.
static const double SUSPICIOUS_RISE = 0.05;

typedef struct {
    Device *device;
    const StereoSettings *settings;
    int width, height; // of one view
    ItemMask masks[2]; // by view
    SgmParams params;  // those of `sgm`
    SgmPlan *sgm;
    size_t aside;    // bytes_aside() when that was planned
    SurveyPair pair; // the current item
    SgmSurvey survey;
    double unmatched_share_to_survey;
} Stereo;

static bool double_mask(const Image *mask, Image *doubled, Error *error) {
    if (!image_reshape(doubled, 2 * mask->width, mask->height, 1, SAMPLE_U8, error))
        return false;
    for (size_t half = 0; half < 2 * mask->height; half++)
        memcpy((uint8_t *)doubled->data + half * mask->width, image_row(mask, half / 2),
               mask->width);
    return true;
}

bool stereo_load(void *context, Error *error) {
    StereoSettings *settings = context;
    return mask_load(&settings->mask, error) &&
           (!settings->mask.path || !settings->side_by_side ||
            double_mask(&settings->mask.image, &settings->doubled_mask, error));
}

void stereo_unload(void *context) {
    StereoSettings *settings = context;
    mask_free(&settings->mask);
    image_free(&settings->doubled_mask);
}

// It holds for the range of both views, as an overlay or a faulty area often lies in both.
const Image *stereo_mask(const void *context) {
    const StereoSettings *settings = context;
    if (!settings->mask.path)
        return NULL;
    return settings->side_by_side ? &settings->doubled_mask : &settings->mask.image;
}

void *stereo_create(Device *device, const void *context, size_t width, size_t height,
                    Error *error) {
    const StereoSettings *settings = context;
    if (settings->side_by_side && width % 2 != 0) {
        error_format(error, "a side-by-side frame needs an even width, not %zu", width);
        return NULL;
    }
    width /= settings->side_by_side ? 2 : 1;
    Stereo *stereo = memory_allocate(1, sizeof *stereo, error);
    if (!stereo)
        return NULL;
    *stereo = (Stereo){
        .device = device, .settings = settings, .width = (int)width, .height = (int)height};
    if (item_mask_start(&stereo->masks[0], device, &settings->mask, "view", width, height, error) &&
        item_mask_start(&stereo->masks[1], device, NULL, "view", width, height, error))
        return stereo;
    stereo_destroy(stereo);
    return NULL;
}

void stereo_destroy(void *plan) {
    Stereo *stereo = plan;
    sgm_destroy(stereo->sgm);
    item_mask_free(&stereo->masks[0]);
    item_mask_free(&stereo->masks[1]);
    free(stereo);
}

static bool describe_pair(Stereo *stereo, const Item *item, StagedItem *staged, Error *error) {
    const StereoSettings *settings = stereo->settings;
    SurveyPair *pair = &stereo->pair;
    *pair = (SurveyPair){
        .width = stereo->width, .height = stereo->height, .frugal = settings->memory > 0};
    for (size_t view = 0; view < 2; view++) {
        const size_t input = settings->side_by_side ? 0 : view;
        const size_t left = settings->side_by_side ? view * (size_t)stereo->width : 0;
        pair->views[view] = (SurveyView){&item->inputs[input]->image, left, staged->ranges[input]};
        if (!item_mask_update(&stereo->masks[view], &item->inputs[input], 1, left, staged, error))
            return false;
    }
    pair->mask = stereo->masks[0].on_host;
    return true;
}

// What a pair takes besides the matcher, which --memory has to cover too.
static size_t bytes_aside(const Stereo *stereo, const Item *item, const StagedItem *staged) {
    enum { SURVEY_PER_PIXEL = 128, SURVEY_MOST = 16 * MEBIBYTE, FILL_PER_PIXEL = 4 };
    const size_t pixels = pixel_index(0, stereo->height, stereo->width);
    const size_t maps = stereo->settings->confidence_path ? 2 : 1;
    size_t per_pixel = maps * (2 * sizeof(float) + 2); // map and encoding
    for (size_t view = 0; view < 2; view++) {
        const InputFrame *input = item->inputs[view % item->input_count];
        per_pixel += (3 + 1 + 1) * sample_size(input->image.type); // RGB file, grey, and its upload
        per_pixel += staged->frames[0].deep ? sizeof(float) : 0;
        per_pixel +=
            (stereo->masks[view].on_host ? 2 : 0) + (input->has_holes ? FILL_PER_PIXEL : 0);
    }
    return pixels * per_pixel +
           (pixels < SURVEY_MOST / SURVEY_PER_PIXEL ? pixels * SURVEY_PER_PIXEL : SURVEY_MOST);
}

static bool make_plan(Stereo *stereo, Error *error) {
    const StereoSettings *settings = stereo->settings;
    const size_t aside = stereo->aside;
    SgmShape shape = {stereo->width, stereo->height,
                      .confidence = settings->confidence_path != NULL};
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

bool stereo_begin(void *plan, const Item *item, StagedItem *staged, Error *error) {
    Stereo *stereo = plan;
    SgmParams params = stereo->settings->params;
    if (!describe_pair(stereo, item, staged, error))
        return false;
    if (params.disparities == 0 &&
        !(sgm_survey(stereo->device, &stereo->pair, &stereo->survey, error) &&
          range_choose(&stereo->survey, &params, error)))
        return false;
    const size_t aside = bytes_aside(stereo, item, staged);
    if (stereo->sgm && params.disparities == stereo->params.disparities && aside <= stereo->aside)
        return true;
    staged->replanned = true;
    sgm_destroy(stereo->sgm);
    stereo->sgm = NULL;
    stereo->params = params;
    stereo->aside = aside;
    return make_plan(stereo, error);
}

void stereo_estimate(void *plan, const StagedItem *staged) {
    const Stereo *stereo = plan;
    const Frame *left = &staged->frames[0];
    const size_t view_bytes = (size_t)stereo->width * (left->deep ? sizeof(float) : 1);
    const void *right = stereo->settings->side_by_side ? (const char *)left->samples + view_bytes
                                                       : staged->frames[1].samples;
    sgm_run(stereo->sgm, &(SgmViews){left->samples, right, left->width, left->deep,
                                     stereo->masks[0].on_device, stereo->masks[1].on_device});
}

// Of the unmasked pixels. A filled hole shows as a run of one value, which fitted matches seldom
// do.
static double unmatched_share(const Stereo *stereo, const Image *disparity) {
    enum { RUN = 4 };
    const float *values = disparity->data;
    const uint8_t *mask = stereo->masks[0].on_host;
    const bool filled = stereo->params.fill && stereo->params.subpixel != SGM_SUBPIXEL_NONE;
    uint32_t unmatched = 0, counted = 0;
    for (size_t i = RUN, count = image_sample_count(disparity); i < count; i++) {
        const bool counts = !mask || mask[i];
        unmatched += counts & ((values[i] == INFINITY) | (filled & (values[i] == values[i - RUN])));
        counted += counts;
    }
    return counted > 0 ? (double)unmatched / counted : 0;
}

// Once is enough for pairs of one size.
static void warn_about_range(Stereo *stereo, const Item *item) {
    const double unmatched = unmatched_share(stereo, &item->results[RESULT_DISPARITY]);
    if (unmatched < stereo->unmatched_share_to_survey)
        return;
    stereo->unmatched_share_to_survey = unmatched + SUSPICIOUS_RISE;
    Error advice;
    if (stereo->settings->params.disparities > 0 &&
        !sgm_survey(stereo->device, &stereo->pair, &stereo->survey, &advice)) {
        report_detail("the range was not checked: %s", advice.text);
    } else if (!range_covers_scene(&stereo->survey, &stereo->params, unmatched, &advice)) {
        static atomic_size_t warned_size; // so that the workers warn once between them
        const size_t size = pixel_index(0, stereo->height, stereo->width);
        if (atomic_exchange(&warned_size, size) != size)
            report_warning("%s: %s", item->inputs[0]->name, advice.text);
        stereo->unmatched_share_to_survey = INFINITY;
    }
}

bool stereo_fetch(void *plan, Item *item, Error *error) {
    Stereo *stereo = plan;
    const float *maps[] = {[RESULT_DISPARITY] = sgm_disparity(stereo->sgm),
                           [RESULT_CONFIDENCE] = sgm_confidence(stereo->sgm)};
    const Image shape = {(size_t)stereo->width, (size_t)stereo->height, 1, .type = SAMPLE_F32};
    for (size_t i = 0; i < COUNT_OF(maps) && maps[i]; i++)
        if (!download_image(stereo->device, maps[i], shape, &item->results[i], error))
            return false;
    if (!device_wait(stereo->device, error))
        return false;
    if (report_shows_warnings())
        warn_about_range(stereo, item);
    return true;
}
