// Dense optical flow by Horn and Schunck's method.
#include "common/base/image.h"
#include "kernels/hsflow/hsflow.h"
#include "tools/flow/flow_tool.h"

#define PARAM(member) .offset = offsetof(HsflowParams, member)

enum { MOST_LEVELS = 100, MOST_WARPS = 100 };

static const Option OPTIONS[] = {
    {"alpha", .type = OPTION_FLOAT, PARAM(alpha), .value = "WEIGHT", .least = HSFLOW_LEAST_ALPHA,
     .most = HSFLOW_MOST_ALPHA, .help = "weight of smoothness, for brightness in 0..1"},
    {"levels", .type = OPTION_INT, PARAM(levels), .value = "N", .least = 1, .most = MOST_LEVELS,
     .help = "most pyramid levels, the frame included"},
    {"min-side", .type = OPTION_INT, PARAM(min_side), .value = "PIXELS",
     .least = HSFLOW_LEAST_MIN_SIDE, .most = IMAGE_MAX_SIDE,
     .help = "shortest side that a coarser level may have"},
    {"warps", .type = OPTION_INT, PARAM(warps), .value = "N", .least = 1, .most = MOST_WARPS,
     .help = "warps at each level"},
    {"iterations", .type = OPTION_INT, PARAM(iterations), .value = "N", .least = 1,
     .most = HSFLOW_MOST_ITERATIONS, .help = "solver iterations after each warp"},
    {0},
};

static const Preset PRESETS[] = {
    {"default", "for now the same as classic", &HSFLOW_CLASSIC},
    {"classic", "the textbook method: quadratic energy, Jacobi iterations", &HSFLOW_CLASSIC},
    {0},
};

static const FlowTool TOOL = {
    .name = "cv-hsflow",
    .summary = "Dense optical flow from each frame to the next, by Horn and Schunck's method.",
    .examples = "cv-hsflow a.png b.png -o flow.flo\n"
                "cv-hsflow frames/ -o flow/%05d.png\n"
                "cv-hsflow --alpha 0.02 --levels 6 a.png b.png | cv-viz - -o flow.png",
    .options = OPTIONS,
    .presets = PRESETS,
    .params_size = sizeof(HsflowParams),
    .method = &HSFLOW_METHOD,
};

int main(int argc, char **argv) {
    return flow_tool_main(&TOOL, argc, argv);
}
