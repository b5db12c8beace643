// What is being scored.
#pragma once

#include "common/cli/options.h"
#include "common/io/reader.h"

typedef enum { KIND_FLOW, KIND_DISPARITY, KIND_TRACKS, KIND_MATCHES, KIND_COUNT } Kind;

// KIND_FLOW, which stands for disparity too, unless the results are tables. A lone result is left
// open as `*opened`, as it may be a pipe.
Kind kind_guess(const Invocation *invocation, Reader **opened);
