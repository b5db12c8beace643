// What the command line of a dense flow tool asks for.
#pragma once

#include "common/base/image.h"
#include "common/cli/command.h"
#include "kernels/shared/flow_method.h"
#include "tools/support/mask.h"

#include <stdatomic.h>

enum { FLOW_MOST_PARAMS_BYTES = 256 };

// An item's results.
enum { RESULT_FLOW, RESULT_OCCLUSION };

// The x and y pictures that the encoding threads have made.
typedef struct {
    atomic_size_t all, much_clipped;
} PictureCounts;

typedef struct {
    _Alignas(max_align_t) char params[FLOW_MOST_PARAMS_BYTES]; // first, where a preset lands
    const FlowMethod *method;

    int step, short_side, start_number;
    bool pairs, warm_start;
    PictureSize size;
    float bound;
    Mask mask;
    const char *initial_path, *occlusion_path;

    // What follows from the options.
    int slots;
    size_t flow_outputs; // 2 for x and y files; that of --occlusion comes next
    Image initial;
    PictureCounts *pictures;
} FlowSettings;
