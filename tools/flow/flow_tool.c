#include "tools/flow/flow_tool.h"

#include "common/base/memory.h"
#include "common/io/encode.h"
#include "tools/support/runner.h"

#include <stdlib.h>

enum { MOST_PARAMS_BYTES = 256 };

typedef struct {
    _Alignas(max_align_t) char params[MOST_PARAMS_BYTES]; // first, where a preset lands
    const FlowMethod *method;
} Settings;

typedef struct {
    Device *device;
    const FlowMethod *method;
    void *estimator;
    FlowVector *flow;
} Plan;

static bool configure(void *context, Pipeline *pipeline, Error *error) {
    (void)pipeline;
    const Settings *settings = context;
    return settings->method->check(settings->params, error);
}

static void destroy(void *context) {
    Plan *plan = context;
    plan->method->destroy(plan->estimator);
    device_free(plan->device, plan->flow);
    free(plan);
}

static void *create(Device *device, const void *context, size_t width, size_t height,
                    Error *error) {
    const Settings *settings = context;
    Plan *plan = memory_allocate(1, sizeof *plan, error);
    if (!plan)
        return NULL;
    *plan = (Plan){.device = device, .method = settings->method};
    const FlowLayout layout = {.width = width, .height = height, .slots = ITEM_MAX_INPUTS};
    plan->estimator = plan->method->create(device, settings->params, &layout, error);
    if (plan->estimator)
        plan->flow = device_allocate(device, width * height * sizeof(FlowVector), error);
    if (plan->flow)
        return plan;
    destroy(plan);
    return NULL;
}

static void prepare(void *context, int slot, const Frame *frame) {
    const Plan *plan = context;
    plan->method->prepare(plan->estimator, slot, frame);
}

static void estimate(void *context, const StagedItem *staged) {
    const Plan *plan = context;
    plan->method->estimate(plan->estimator,
                           &(FlowPair){staged->slots[0], staged->slots[1], NULL, plan->flow});
}

static bool fetch(void *context, Item *item, Error *error) {
    const Plan *plan = context;
    const Image *frame = &item->inputs[0]->image;
    Image *field = &item->results[0];
    if (!image_reshape(field, frame->width, frame->height, 2, SAMPLE_F32, error))
        return false;
    device_download(plan->device, field->data, plan->flow, image_byte_count(field));
    return device_wait(plan->device, error);
}

static bool encode(const void *settings, const Item *item, Encoding *encoding, Error *error) {
    (void)settings;
    return encode_flow(&item->results[0], encoding->format, &encoding->body, error);
}

int flow_tool_main(const FlowTool *flow_tool, int argc, char **argv) {
    static const Format formats[] = {FORMAT_FLO, FORMAT_PNG, FORMAT_NPY, FORMAT_UNKNOWN};
    const Tool tool = {
        .command = {.name = flow_tool->name,
                    .operands = "FRAMES...",
                    .summary = flow_tool->summary,
                    .examples = flow_tool->examples,
                    .options = flow_tool->options,
                    .presets = flow_tool->presets,
                    .params_size = flow_tool->params_size,
                    .formats = formats,
                    .least_operands = 1,
                    .computes = true},
        .grouping = GROUP_CONSECUTIVE,
        .configure = configure,
        .create = create,
        .destroy = destroy,
        .prepare = prepare,
        .estimate = estimate,
        .fetch = fetch,
        .encode = encode,
    };
    Settings settings = {.method = flow_tool->method};
    return runner_main(&tool, &settings, argc, argv);
}
