// Dense optical flow by polynomial expansion.
#include "common/base/image.h"
#include "kernels/farneback/farneback.h"
#include "tools/flow/flow_tool.h"

#define PARAM(member) .offset = offsetof(FarnebackParams, member)

static const Option OPTIONS[] = {
    {"levels", .type = OPTION_INT, PARAM(levels), .value = "N", .least = 1,
     .most = FARNEBACK_MAX_LEVELS, .help = "most pyramid levels, the frame included"},
    {"min-side", .type = OPTION_INT, PARAM(min_side), .value = "PIXELS",
     .least = FARNEBACK_LEAST_MIN_SIDE, .most = IMAGE_MAX_SIDE,
     .help = "shortest side that a coarser level may have"},
    {"scale", .type = OPTION_FLOAT, PARAM(scale), .value = "RATIO", .least = FARNEBACK_LEAST_SCALE,
     .most = FARNEBACK_MAX_SCALE, .help = "size of a level against the one below"},
    {"window", .type = OPTION_INT, PARAM(window), .value = "PIXELS", .least = 1,
     .most = FARNEBACK_MAX_WINDOW, .help = "odd side of the window that shares one motion"},
    {"gaussian", .type = OPTION_SWITCH, PARAM(gaussian),
     .help = "weigh the window by a Gaussian instead of evenly"},
    {"iterations", .type = OPTION_INT, PARAM(iterations), .value = "N", .least = 1,
     .most = FARNEBACK_MAX_ITERATIONS, .help = "updates of the flow at each level"},
    {"poly-n", .type = OPTION_INT, PARAM(poly_n), .value = "PIXELS", .least = 1,
     .most = FARNEBACK_MAX_POLY_N, .help = "reach of the polynomial fit to each side"},
    {"poly-sigma", .type = OPTION_FLOAT, PARAM(poly_sigma), .value = "PIXELS",
     .least = FARNEBACK_LEAST_POLY_SIGMA, .most = FARNEBACK_MAX_POLY_SIGMA,
     .help = "standard deviation of the fit's weights"},
    {0},
};

static const Preset PRESETS[] = {
    {"default", "for now the same as classic", &FARNEBACK_CLASSIC},
    {"classic", "the textbook method, with the result that OpenCV gives", &FARNEBACK_CLASSIC},
    {0},
};

static const FlowTool TOOL = {
    .name = "cv-farneback",
    .summary =
        "Dense optical flow from each frame to the next, by Farneback's polynomial expansion.",
    .examples = "cv-farneback a.png b.png -o flow.flo\n"
                "cv-farneback frames/ -o flow/%05d.png\n"
                "cv-farneback --window 21 --gaussian a.png b.png | cv-viz - -o flow.png",
    .options = OPTIONS,
    .presets = PRESETS,
    .params_size = sizeof(FarnebackParams),
    .method = &FARNEBACK_METHOD,
};

int main(int argc, char **argv) {
    return flow_tool_main(&TOOL, argc, argv);
}
