// The range of a field that its colours span.
#pragma once

#include "common/base/image.h"

// In pixels. Of flow it is the length that counts, and `least` is 0.
typedef struct {
    float least, most;
} Scale;

// The range of the known values, less any outliers, and at least a pixel wide. `*telling` is false
// for a field that is all unknown or all zero.
bool scale_find(const Image *field, Scale *scale, bool *telling, Error *error) MUST_CHECK;

// Whether much of the field lies well beyond the scale.
bool scale_is_outgrown(Scale scale, const Image *field);
