// Dense optical flow by Horn and Schunck's method.
#include "common/base/image.h"
#include "kernels/hsflow/hsflow.h"
#include "tools/flow/flow_tool.h"

#define PARAM(member) .offset = offsetof(HsflowParams, member)

static const char *const SCHEMES[] = {"textbook", "robust", NULL};

static const Option OPTIONS[] = {
    {"scheme", 0, OPTION_CHOICE, PARAM(scheme), .value = "NAME", .choices = SCHEMES,
     .help = "Jacobi iterations on brightness, or over-relaxation and medians on local contrast"},
    {"alpha", 0, OPTION_FLOAT, PARAM(alpha), .value = "WEIGHT", .least = HSFLOW_MIN_ALPHA,
     .most = HSFLOW_MAX_ALPHA, .help = "weight of smoothness"},
    {"levels", 0, OPTION_INT, PARAM(levels), .value = "N", .least = 1, .most = HSFLOW_MAX_LEVELS,
     .help = "most pyramid levels, the frame included"},
    {"min-side", 0, OPTION_INT, PARAM(min_side), .value = "PIXELS", .least = HSFLOW_MIN_LEVEL_SIDE,
     .most = IMAGE_MAX_SIDE, .help = "shortest side that a coarser level may have"},
    {"warps", 0, OPTION_INT, PARAM(warps), .value = "N", .least = 1, .most = HSFLOW_MAX_WARPS,
     .help = "most warps at each level"},
    {"fine-warps", 0, OPTION_INT, PARAM(fine_warps), .value = "N", .least = 1,
     .most = HSFLOW_MAX_WARPS, .zero_word = "all",
     .help = "warps at full size, doubled at each coarser level up to --warps"},
    {"iterations", 0, OPTION_INT, PARAM(iterations), .value = "N", .least = 1,
     .most = HSFLOW_MAX_ITERATIONS, .help = "solver iterations after each warp"},
    {"noise", 0, OPTION_FLOAT, PARAM(noise), .value = "LEVELS", .least = HSFLOW_MIN_NOISE,
     .most = HSFLOW_MAX_NOISE,
     .help = "robust scheme: detail fainter than this, out of 255, is not amplified"},
    {"search", 0, OPTION_INT, PARAM(search), .value = "PIXELS", .least = 0,
     .most = HSFLOW_MAX_SEARCH, .help = "robust scheme: radius of the search on each coarse level"},
    {"propagations", 0, OPTION_INT, PARAM(propagations), .value = "N", .least = 0,
     .most = HSFLOW_MAX_PROPAGATIONS,
     .help = "robust scheme: rounds of trying neighbours' vectors at each level"},
    {"robust-levels", 0, OPTION_INT, PARAM(robust_levels), .value = "N", .least = 0,
     .most = HSFLOW_MAX_LEVELS,
     .help = "robust scheme: how many of the finest levels have robust, edge-aware penalties"},
    {"edge-median", 0, OPTION_SWITCH, PARAM(edge_median),
     .help = "robust scheme: on those levels, weigh the median by likeness in the picture"},
    {0},
};

static const Preset PRESETS[] = {
    {"default", "fast; follows large motion, and copes with changes of light", &HSFLOW_DEFAULT},
    {"accurate", "more work on the fine levels, for sharper motion boundaries", &HSFLOW_ACCURATE},
    {"classic", "the textbook method: quadratic energy, Jacobi iterations", &HSFLOW_CLASSIC},
    {0},
};

static const FlowTool TOOL = {
    .name = "cv-hsflow",
    .summary = "Dense optical flow from each frame to the next, by Horn and Schunck's method.",
    .examples = "cv-hsflow a.png b.png -o flow.flo\n"
                "cv-hsflow frames/ -o flow/%05d.png\n"
                "cv-hsflow -p accurate a.png b.png | cv-viz - -o flow.png",
    .options = OPTIONS,
    .presets = PRESETS,
    .params_size = sizeof(HsflowParams),
    .method = &HSFLOW_METHOD,
};

int main(int argc, char **argv) {
    return flow_tool_main(&TOOL, argc, argv);
}
