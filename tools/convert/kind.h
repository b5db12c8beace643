// What is being converted: pictures, flow, disparity or points.
#pragma once

#include "common/batch/inputs.h"

typedef enum { KIND_AUTO, KIND_IMAGE, KIND_FLOW, KIND_DISPARITY, KIND_POINTS } Kind;

// The words of -t, ending with NULL.
extern const char *const KIND_NAMES[];

// What a kind is written as, the default first; ends with FORMAT_UNKNOWN. KIND_AUTO has them all.
const Format *kind_formats(Kind kind);

// The kind that `format`, which is FORMAT_UNKNOWN where none was asked for, and the first readable
// input call for.
Kind kind_infer(Format format, bool takes_hyperstacks, Inputs *inputs);
