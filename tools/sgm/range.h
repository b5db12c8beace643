// What a survey of the pair says about the range to search.
#pragma once

#include "kernels/sgm/sgm.h"
#include "kernels/sgm/sgm_survey.h"

// Sets `disparities` for -D auto, or says why it cannot.
bool range_choose(const SgmSurvey *survey, SgmParams *params, Error *error) MUST_CHECK;

// False, with advice, where a fair part of the scene lies outside the range, or may.
bool range_covers_scene(const SgmSurvey *survey, const SgmParams *params, double unmatched_share,
                        Error *advice);
