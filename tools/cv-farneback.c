// Dense optical flow by polynomial expansion.
#include "common/base/image.h"
#include "kernels/farneback/farneback.h"
#include "kernels/shared/contrast.h"
#include "tools/flow/flow_tool.h"

#define PARAM(member) .offset = offsetof(FarnebackParams, member)

static const Option OPTIONS[] = {
    {"levels", 0, OPTION_INT, PARAM(levels), .value = "N", .least = 1, .most = FARNEBACK_MAX_LEVELS,
     .help = "most pyramid levels, the frame included"},
    {"min-side", 0, OPTION_INT, PARAM(min_side), .value = "PIXELS",
     .least = FARNEBACK_MIN_LEVEL_SIDE, .most = IMAGE_MAX_SIDE,
     .help = "shortest side that a coarser level may have"},
    {"scale", 0, OPTION_FLOAT, PARAM(scale), .value = "RATIO", .least = FARNEBACK_MIN_SCALE,
     .most = FARNEBACK_MAX_SCALE, .help = "size of a level against the one below"},
    {"cascade", 0, OPTION_SWITCH, PARAM(cascade),
     .help = "at a scale of 0.5, make each level from the one below, not from the frame"},
    {"contrast-sigma", 0, OPTION_FLOAT, PARAM(contrast_sigma), .value = "PIXELS", .least = 0,
     .most = CONTRAST_MAX_SIGMA,
     .help = "width over which contrast is normalised; 0 leaves it alone"},
    {"noise", 0, OPTION_FLOAT, PARAM(noise), .value = "LEVELS", .least = FARNEBACK_MIN_NOISE,
     .most = FARNEBACK_MAX_NOISE, .help = "detail fainter than this, out of 255, is not amplified"},
    {"window", 0, OPTION_INT, PARAM(window), .value = "PIXELS", .least = 1,
     .most = FARNEBACK_MAX_WINDOW, .help = "odd side of the window that shares one motion"},
    {"gaussian", 0, OPTION_SWITCH, PARAM(gaussian),
     .help = "weigh the window by a Gaussian instead of evenly"},
    {"iterations", 0, OPTION_INT, PARAM(iterations), .value = "N", .least = 1,
     .most = FARNEBACK_MAX_ITERATIONS, .help = "updates of the flow at the finest level"},
    {"extra-iterations", 0, OPTION_INT, PARAM(extra_iterations), .value = "N", .least = 0,
     .most = FARNEBACK_MAX_ITERATIONS, .help = "more updates at each level than at the one below"},
    {"poly-n", 0, OPTION_INT, PARAM(poly_n), .value = "PIXELS", .least = 1,
     .most = FARNEBACK_MAX_POLY_N, .help = "reach of the polynomial fit to each side"},
    {"poly-sigma", 0, OPTION_FLOAT, PARAM(poly_sigma), .value = "PIXELS",
     .least = FARNEBACK_MIN_POLY_SIGMA, .most = FARNEBACK_MAX_POLY_SIGMA,
     .help = "standard deviation of the fit's weights"},
    {"damping", 0, OPTION_FLOAT, PARAM(damping), .value = "WEIGHT", .least = 0,
     .most = FARNEBACK_MAX_WEIGHT, .help = "pull towards no motion where texture is weak"},
    {"inertia", 0, OPTION_FLOAT, PARAM(inertia), .value = "WEIGHT", .least = 0,
     .most = FARNEBACK_MAX_WEIGHT, .help = "pull towards the flow so far where texture is weak"},
    {"skip-outside", 0, OPTION_SWITCH, PARAM(skip_outside),
     .help = "let pixels that leave the frame follow their neighbours"},
    {"propagations", 0, OPTION_INT, PARAM(propagations), .value = "N", .least = 0,
     .most = FARNEBACK_MAX_ITERATIONS,
     .help = "try neighbours' vectors before each of a level's last N updates"},
    {"reach", 0, OPTION_INT, PARAM(reach), .value = "PIXELS", .least = 1,
     .most = FARNEBACK_MAX_REACH, .help = "distance to those neighbours, halved each time"},
    {"median", 0, OPTION_SWITCH, PARAM(median), .help = "5x5 median filter at each level"},
    {0},
};

static const Preset PRESETS[] = {
    {"default", "follows large motion, faint texture and changes of light", &FARNEBACK_DEFAULT},
    {"classic", "the textbook method, with the result that OpenCV gives", &FARNEBACK_CLASSIC},
    {0},
};

static const FlowTool TOOL = {
    .name = "cv-farneback",
    .summary =
        "Dense optical flow from each frame to the next, by Farneback's polynomial expansion.",
    .examples = "cv-farneback a.png b.png -o flow.flo\n"
                "cv-farneback frames/ -o flow/%05d.png\n"
                "cv-farneback -p classic --window 21 --gaussian a.png b.png | cv-viz - -o flow.png",
    .options = OPTIONS,
    .presets = PRESETS,
    .params_size = sizeof(FarnebackParams),
    .method = &FARNEBACK_METHOD,
};

int main(int argc, char **argv) {
    return flow_tool_main(&TOOL, argc, argv);
}
