// What is being scored.
#pragma once

#include "common/batch/inputs.h"

typedef enum { KIND_FLOW, KIND_DISPARITY, KIND_TRACKS, KIND_MATCHES, KIND_COUNT } Kind;

// KIND_FLOW, which stands for disparity too, unless the results are tables.
Kind kind_guess(Inputs *inputs);
