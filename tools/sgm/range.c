#include "tools/sgm/range.h"

#include "kernels/shared/portable.h"

enum { RANGE_STEP = 16 }; // so that a sequence seldom needs a new plan

static const double STRAY_SHARE = 0.0005, FAIR_SHARE = 0.02, MOST_UNMATCHED = 0.6;

// The survey misses small objects, and those tend to be the nearest.
static int disparities_needed(const SgmSurvey *survey, int min_disparity) {
    const int span = max_int(0, sgm_survey_quantile(survey, 1 - STRAY_SHARE) - min_disparity);
    return round_up(span + span / 8 + 2 * survey->scale + 1, RANGE_STEP);
}

static bool starts_low_enough(const SgmSurvey *survey, const SgmParams *params, double share,
                              Error *advice) {
    const int start = params->min_disparity - survey->scale;
    if (sgm_survey_quantile(survey, share) >= start)
        return true;
    const int median = sgm_survey_quantile(survey, 0.5);
    return error_set(advice, "%s below %d; %stry --min-disparity %d",
                     median < start ? "most disparities are" : "some disparities are",
                     params->min_disparity,
                     median < min_int(start, 0) ? "the views may be swapped, or else " : "",
                     sgm_survey_quantile(survey, STRAY_SHARE) - 2 * survey->scale);
}

bool range_choose(const SgmSurvey *survey, SgmParams *params, Error *error) {
    if (!survey->conclusive)
        return error_set(error,
                         "-D auto cannot tell the range, as too little of the views matches; "
                         "check that they are a rectified pair, or give -D N");
    if (!starts_low_enough(survey, params, 0.5, error))
        return false;
    params->disparities = disparities_needed(survey, params->min_disparity);
    return params->disparities <= SGM_MAX_DISPARITIES ||
           error_set(error,
                     "-D auto finds %d disparities, above the limit of %d; raise --min-disparity "
                     "or shrink the images",
                     params->disparities, SGM_MAX_DISPARITIES);
}

bool range_covers_scene(const SgmSurvey *survey, const SgmParams *params, double unmatched_share,
                        Error *advice) {
    if (!survey->conclusive)
        return unmatched_share < MOST_UNMATCHED ||
               error_set(advice,
                         "%.0f%% of the pixels found no match; check the range, and that the views "
                         "are a rectified pair",
                         100 * unmatched_share);
    if (!starts_low_enough(survey, params, FAIR_SHARE, advice))
        return false;
    const int top = params->min_disparity + params->disparities - 1;
    return sgm_survey_quantile(survey, 1 - FAIR_SHARE) <= top + survey->scale / 2 ||
           error_set(
               advice,
               "the range is too small: it ends at %d, but disparities reach about %d; try -D %d "
               "or -D auto",
               top, sgm_survey_quantile(survey, 1 - STRAY_SHARE),
               min_int(disparities_needed(survey, params->min_disparity), SGM_MAX_DISPARITIES));
}
