#include "kernels/sgm/sgm_survey.h"

#include "common/base/memory.h"
#include "kernels/sgm/sgm_math.h"

#include <stdlib.h>

enum { MAX_PIXELS = 120000, MIN_MATCHES = 200 };

// Unrelated pictures also yield smooth patches, but few of them are this distinct.
static const float MIN_CONFIDENCE = 0.5f, MIN_GRADIENT = 1;
static const double MIN_MATCHED_SHARE = 0.1;

typedef struct {
    int width, height;
    size_t pixels;
    float *views; // left, then right
    float *disparity, *confidence;
} SmallPair;

// A pixel without data repeats the one before it, which makes no edge to match along the row.
static void shrink(const SurveyView *view, int scale, const SmallPair *small, float *out) {
    const float black = view->range.black, gain = grey_range_gain(view->range);
    for (int y = 0; y < small->height * scale; y++) {
        size_t index = (size_t)y * view->image->width + view->left;
        float *row = out + pixel_index(0, y / scale, small->width), level = 0;
        for (int x = 0; x < small->width; x++) {
            float sum = 0;
            for (int i = 0; i < scale; i++) {
                const float sample = image_datum(view->image, index++);
                level = isnan(sample) ? level : clamp_float((sample - black) * gain, 0, 255);
                sum += level;
            }
            row[x] += sum / (float)(scale * scale);
        }
    }
}

static bool match(Device *device, const SgmParams *params, const SmallPair *small, bool frugal,
                  Error *error) {
    const size_t bytes = small->pixels * sizeof(float);
    SgmShape shape = {small->width, small->height, .confidence = true};
    if (frugal)
        shape.memory_limit = sgm_least_memory(device, params, &shape);
    float *views = device_allocate(device, 2 * bytes, error);
    SgmPlan *sgm = views ? sgm_create(device, params, &shape, error) : NULL;
    if (sgm) {
        device_upload(device, views, small->views, 2 * bytes);
        sgm_run(sgm, &(SgmViews){views, views + small->pixels, small->width, .deep = true});
        device_download(device, small->disparity, sgm_disparity(sgm), bytes);
        device_download(device, small->confidence, sgm_confidence(sgm), bytes);
    }
    const bool ok = sgm && device_wait(device, error);
    sgm_destroy(sgm);
    device_free(device, views);
    return ok;
}

// Only what was seen counts: not flat pixels or the border, where the paths guess.
static void count_matches(const SurveyPair *pair, const SmallPair *small, SgmSurvey *survey) {
    const int scale = survey->scale;
    size_t unmasked = 0;
    for (int y = 0; y < small->height; y++) {
        for (int x = 1; x + 1 < small->width; x++) {
            if (pair->mask &&
                !pair->mask[pixel_index(x * scale + scale / 2, y * scale + scale / 2, pair->width)])
                continue;
            unmasked++;
            const size_t i = pixel_index(x, y, small->width);
            if (small->confidence[i] < MIN_CONFIDENCE ||
                fabsf(small->views[i + 1] - small->views[i - 1]) < MIN_GRADIENT)
                continue;
            const int disparity = whole_disparity(small->disparity[i]);
            if (x - disparity >= 0 && x - disparity < small->width) {
                survey->histogram[disparity - survey->lowest]++;
                survey->total++;
            }
        }
    }
    survey->conclusive = survey->total >= MIN_MATCHES &&
                         (double)survey->total >= MIN_MATCHED_SHARE * (double)unmasked;
}

bool sgm_survey(Device *device, const SurveyPair *pair, SgmSurvey *survey, Error *error) {
    const int width = pair->width, height = pair->height;
    int scale = divide_up(width, SURVEY_MAX_WIDTH);
    while (pixel_index(0, height / scale, width / scale) > MAX_PIXELS)
        scale++;
    SmallPair small = {.width = width / scale, .height = height / scale};
    small.pixels = pixel_index(0, small.height, small.width);
    *survey = (SgmSurvey){.scale = scale, .lowest = -small.width / 2};
    if (small.pixels < MIN_MATCHES)
        return true;
    small.views = memory_allocate(4 * small.pixels, sizeof(float), error);
    if (!small.views)
        return false;
    small.disparity = small.views + 2 * small.pixels;
    small.confidence = small.views + 3 * small.pixels;
    shrink(&pair->views[0], scale, &small, small.views);
    shrink(&pair->views[1], scale, &small, small.views + small.pixels);

    SgmParams params = SGM_DEFAULT;
    params.min_disparity = survey->lowest;
    params.disparities = small.width;
    const bool ok = match(device, &params, &small, pair->frugal, error);
    if (ok)
        count_matches(pair, &small, survey);
    free(small.views);
    return ok;
}

int sgm_survey_quantile(const SgmSurvey *survey, double share) {
    size_t bin = 0;
    for (size_t seen = survey->histogram[0];
         bin < SURVEY_MAX_WIDTH && (double)seen < share * (double)survey->total;)
        seen += survey->histogram[++bin];
    return (survey->lowest + (int)bin) * survey->scale;
}
