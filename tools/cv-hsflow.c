// Dense optical flow by Horn and Schunck's method.
#include "kernels/hsflow/hsflow.h"
#include "tools/support/flow_output.h"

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

static void *create(Device *device, const void *settings, size_t width, size_t height,
                    Error *error) {
    return hsflow_create(device, settings, width, height, error);
}

static void destroy(void *plan) {
    hsflow_destroy(plan);
}

static void prepare(void *plan, int slot, const Frame *frame) {
    hsflow_prepare(plan, slot, frame);
}

static void estimate(void *plan, const StagedItem *staged) {
    hsflow_estimate(plan, staged->slots[0], staged->slots[1]);
}

static bool fetch(void *plan, Item *item, Error *error) {
    return flow_output_fetch(hsflow_device(plan), hsflow_result(plan), item, error);
}

static const Tool TOOL = {
    .command = {.name = "cv-hsflow",
                .operands = "FRAMES...",
                .summary = "Dense optical flow from each frame to the next, by Horn and Schunck's "
                           "method.",
                .examples = "cv-hsflow a.png b.png -o flow.flo\n"
                            "cv-hsflow frames/ -o flow/%05d.flo\n"
                            "cv-hsflow --alpha 0.02 --levels 6 a.png b.png | cv-viz - -o flow.png",
                .options = OPTIONS,
                .presets = PRESETS,
                .params_size = sizeof(HsflowParams),
                .formats = FLOW_FORMATS,
                .least_operands = 1,
                .computes = true},
    .grouping = GROUP_CONSECUTIVE,
    .create = create,
    .destroy = destroy,
    .prepare = prepare,
    .estimate = estimate,
    .fetch = fetch,
    .encode = flow_output_encode,
};

int main(int argc, char **argv) {
    HsflowParams params = HSFLOW_CLASSIC;
    return runner_main(&TOOL, &params, argc, argv);
}
