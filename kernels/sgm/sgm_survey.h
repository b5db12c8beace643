// Which disparities a pair holds, from matching a small copy over half its width either way.
#pragma once

#include "common/base/grey_range.h"
#include "kernels/device/device.h"

enum { SURVEY_MAX_WIDTH = 384 };

// A grey view in host memory: `image` from column `left` on.
typedef struct {
    const Image *image;
    size_t left;
    GreyRange range;
} SurveyView;

typedef struct {
    SurveyView views[2];
    int width, height;
    const uint8_t *mask; // optional, in host memory
    bool frugal;         // take the least device memory instead of the least time
} SurveyPair;

typedef struct {
    bool conclusive; // enough of the picture matched beyond doubt
    int scale;       // pixels of the pair per pixel of the copy, so also the precision
    int lowest;      // the copy's disparity in the first bin
    size_t total, histogram[SURVEY_MAX_WIDTH + 1];
} SgmSurvey;

// Waits for the device.
bool sgm_survey(Device *device, const SurveyPair *pair, SgmSurvey *survey, Error *error) MUST_CHECK;

// The disparity of the pair that `share` (0 to 1) of the matches do not exceed.
int sgm_survey_quantile(const SgmSurvey *survey, double share);
