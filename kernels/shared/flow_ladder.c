#include "kernels/shared/flow_ladder.h"

static size_t pixel_count(const FlowRung *rung) {
    return pixel_index(0, rung->height, rung->width);
}

void flow_ladder_halve(FlowLadder *ladder, int width, int height, int count) {
    ladder->count = count;
    for (FlowRung *rung = ladder->rungs; rung < ladder->rungs + count; rung++) {
        *rung = (FlowRung){.width = width, .height = height};
        width = divide_up(width, 2);
        height = divide_up(height, 2);
        rung->from_coarser = flow_resize_doubled(NULL, width, height);
    }
}

void flow_ladder_lay_out(FlowLadder *ladder, Arena *arena) {
    for (FlowRung *rung = ladder->rungs; rung < ladder->rungs + ladder->count; rung++)
        rung->detail = arena_take(arena, pixel_count(rung), sizeof(FlowVector));
}

static FlowResizeJob enlarging(const FlowRung *rung, const FlowVector *coarser, FlowVector *flow) {
    FlowResizeJob job = {rung->from_coarser, flow, rung->width, rung->height, NULL};
    job.resize.source = coarser;
    return job;
}

// Leaves in `rung` what the next coarser one cannot show. Aliasing does no harm: it lands there
// too.
static void split_off_outline(Device *device, const FlowRung *rung) {
    const FlowRung *coarser = rung + 1;
    FlowResizeJob shrink = {flow_resize_between(rung->detail, rung->width, rung->height,
                                                coarser->width, coarser->height),
                            coarser->detail, coarser->width, coarser->height, NULL};
    shrink.resize.gain_u = 1 / rung->from_coarser.gain_u;
    shrink.resize.gain_v = 1 / rung->from_coarser.gain_v;
    flow_resize(device, &shrink);

    FlowResizeJob subtract = enlarging(rung, coarser->detail, rung->detail);
    subtract.resize.gain_u *= -1;
    subtract.resize.gain_v *= -1;
    subtract.added = rung->detail;
    flow_resize(device, &subtract);
}

void flow_ladder_begin(Device *device, FlowLadder *ladder, const FlowVector *initial) {
    ladder->has_detail = initial != NULL;
    if (!initial)
        return;
    device_copy(device, ladder->rungs[0].detail, initial,
                pixel_count(ladder->rungs) * sizeof *initial);
    for (int level = 0; level + 1 < ladder->count; level++)
        split_off_outline(device, &ladder->rungs[level]);
}

void flow_ladder_enter(Device *device, const FlowLadder *ladder, int level,
                       const FlowVector *coarser, FlowVector *flow) {
    const FlowRung *rung = &ladder->rungs[level];
    if (level + 1 < ladder->count) {
        FlowResizeJob job = enlarging(rung, coarser, flow);
        job.added = ladder->has_detail ? rung->detail : NULL;
        flow_resize(device, &job);
    } else if (ladder->has_detail) {
        device_copy(device, flow, rung->detail, pixel_count(rung) * sizeof *flow);
    } else {
        device_fill(device, flow, 0, pixel_count(rung) * sizeof *flow);
    }
}
