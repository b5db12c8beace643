#include "tools/flow/flow_tool.h"

#include "tools/flow/flow_outputs.h"
#include "tools/flow/flow_plan.h"
#include "tools/support/runner.h"

#include <limits.h>
#include <stdlib.h>

#define SETTING(member) .offset = offsetof(FlowSettings, member)

enum { MOST_STEP = 10000, USUAL_BOUND = 32 };

_Static_assert((int)FRAME_MOST_SLOTS <= (int)FLOW_MAX_SLOTS, "a method keeps every slot's frame");

static const Format FORMATS[] = {FORMAT_FLO,  FORMAT_PNG, FORMAT_NPY,
                                 FORMAT_JPEG, FORMAT_TSV, FORMAT_UNKNOWN};

static const Option OPTIONS[] = {
    {"step", 0, OPTION_INT, SETTING(step), .value = "K", .least = -MOST_STEP, .most = MOST_STEP,
     .help = "flow from frame i to frame i + K; negative for backward flow"},
    {"pairs", 0, OPTION_SWITCH, SETTING(pairs),
     .help = "take the frames two by two: 1-2, 3-4 and so on"},
    {"short-side", 0, OPTION_INT, SETTING(short_side), .value = "PIXELS", .least = 1,
     .most = IMAGE_MAX_SIDE, .help = "first resize the frames to this shorter side, in proportion"},
    {"size", 0, OPTION_SIZE, SETTING(size), .value = "WxH",
     .help = "first resize the frames to this size; the flow is in resized pixels"},
    {"mask", 'm', OPTION_PATH, SETTING(mask.path), .value = "MASK",
     .help = "leave out the pixels that are zero in this picture"},
    {"initial", 0, OPTION_PATH, SETTING(initial_path), .value = "FILE",
     .help = "start from this flow field instead of from rest"},
    {"warm-start", 0, OPTION_SWITCH, SETTING(warm_start),
     .help = "start from the flow of the pair before; results then depend on where a run starts"},
    {"occlusion", 0, OPTION_PATH, SETTING(occlusion_path), .value = "PATH",
     .help = "also write a picture that is white where a pixel has no match; a file or a template"},
    {"bound", 0, OPTION_FLOAT, SETTING(bound), .value = "PIXELS", .least = 0.01,
     .most = IMAGE_MAX_SIDE, .help = "the motion that is white in jpg output; more is clipped"},
    {"start-number", 0, OPTION_INT, SETTING(start_number), .value = "N", .most = INT_MAX,
     .help = "what %d is for the first pair"},
    {0},
};

static bool configure_pairs(FlowSettings *settings, Batch *batch, Error *error) {
    if (settings->step == 0)
        return error_set(error, "--step: 0 would pair each frame with itself");
    const bool listed = batch->layout.grouping == GROUP_LISTED;
    if ((settings->pairs || listed) && abs(settings->step) != 1)
        return error_set(error, "%s goes only with --step 1, or -1 for backward flow",
                         listed ? "a list of pairs" : "--pairs");
    if (!listed)
        batch->layout.grouping = settings->pairs ? GROUP_PAIRED : GROUP_CONSECUTIVE;
    batch->layout.step = settings->step;
    settings->slots = frame_slots_count(batch);
    return true;
}

static bool configure(void *context, Batch *batch, Error *error) {
    FlowSettings *settings = context;
    if (settings->short_side > 0 && settings->size.width > 0)
        return error_set(error, "give --short-side or --size, not both");
    if (settings->warm_start && (batch->invocation.shard_count > 0 || batch->invocation.resume))
        return error_set(error, "--warm-start makes each pair depend on all before it, so it takes "
                                "neither -s nor -r");
    if (settings->warm_start)
        batch->worker.copies = NULL;
    batch_add_side_input(batch, settings->mask.path);
    batch_add_side_input(batch, settings->initial_path);
    return configure_pairs(settings, batch, error) &&
           flow_outputs_configure(settings, batch, error) &&
           settings->method->check(settings->params, error);
}

static bool load(void *context, Error *error) {
    FlowSettings *settings = context;
    return mask_load(&settings->mask, error) &&
           (!settings->initial_path ||
            decode_file(settings->initial_path, CONTENT_FLOW, &settings->initial, error));
}

static void unload(void *context) {
    FlowSettings *settings = context;
    flow_outputs_warn_of_clipping(settings);
    mask_free(&settings->mask);
    image_free(&settings->initial);
}

static const Image *mask(const void *context) {
    const FlowSettings *settings = context;
    return mask_image(&settings->mask);
}

int flow_tool_main(const FlowTool *flow_tool, int argc, char **argv) {
    if (flow_tool->params_size > FLOW_MOST_PARAMS_BYTES)
        abort(); // a method's parameters have outgrown FlowSettings
    const Tool tool = {
        .command = {.name = flow_tool->name,
                    .operands = "FRAMES...",
                    .summary = flow_tool->summary,
                    .examples = flow_tool->examples,
                    .options = OPTIONS,
                    .more_options = flow_tool->options,
                    .presets = flow_tool->presets,
                    .params_size = flow_tool->params_size,
                    .formats = FORMATS,
                    .least_operands = 1,
                    .computes = true,
                    .takes_pairs = true},
        .configure = configure,
        .load = load,
        .unload = unload,
        .mask = mask,
        .create = flow_plan_create,
        .destroy = flow_plan_destroy,
        .begin = flow_plan_begin,
        .prepare = flow_plan_prepare,
        .estimate = flow_plan_estimate,
        .fetch = flow_plan_fetch,
        .encode = flow_outputs_encode,
    };
    PictureCounts pictures = {0};
    FlowSettings settings = {
        .method = flow_tool->method, .step = 1, .bound = USUAL_BOUND, .pictures = &pictures};
    return runner_main(&tool, &settings, argc, argv);
}
