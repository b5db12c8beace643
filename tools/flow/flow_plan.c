#include "tools/flow/flow_plan.h"

#include "common/base/memory.h"
#include "tools/flow/flow_settings.h"

#include <stdlib.h>

typedef struct {
    Device *device;
    const FlowMethod *method;
    void *estimator;
    FlowVector *flow;
} Plan;

void flow_plan_destroy(void *context) {
    Plan *plan = context;
    plan->method->destroy(plan->estimator);
    device_free(plan->device, plan->flow);
    free(plan);
}

void *flow_plan_create(Device *device, const void *context, size_t width, size_t height,
                       Error *error) {
    const FlowSettings *settings = context;
    Plan *plan = memory_allocate(1, sizeof *plan, error);
    if (!plan)
        return NULL;
    *plan = (Plan){.device = device, .method = settings->method};
    const FlowLayout layout = {.width = width, .height = height, .slots = settings->slots};
    plan->estimator = plan->method->create(device, settings->params, &layout, error);
    if (plan->estimator)
        plan->flow = device_allocate(device, width * height * sizeof(FlowVector), error);
    if (plan->flow)
        return plan;
    flow_plan_destroy(plan);
    return NULL;
}

void flow_plan_prepare(void *context, int slot, const Frame *frame) {
    const Plan *plan = context;
    plan->method->prepare(plan->estimator, slot, frame);
}

void flow_plan_estimate(void *context, const StagedItem *staged) {
    const Plan *plan = context;
    plan->method->estimate(plan->estimator,
                           &(FlowPair){staged->slots[0], staged->slots[1], NULL, plan->flow});
}

bool flow_plan_fetch(void *context, Item *item, Error *error) {
    const Plan *plan = context;
    const Image *frame = &item->inputs[0]->image;
    Image *field = &item->results[0];
    if (!image_reshape(field, frame->width, frame->height, 2, SAMPLE_F32, error))
        return false;
    device_download(plan->device, field->data, plan->flow, image_byte_count(field));
    return device_wait(plan->device, error);
}
