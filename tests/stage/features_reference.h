// Feature detection as it is defined, with no regard for speed. Memory lasts as in stage_test.h.
#pragma once

#include "kernels/features/features.h"

// The same as features_detect() leaves, in host memory and with packed rows. Angles are atan2()'s.
Features reference_features(const Frame *frame, const uint8_t *mask, const FeaturesParams *params);
