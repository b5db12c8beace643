#include "tools/support/lane.h"

#include "tools/support/benchmark.h"

static void forget_recordings(Lane *lane) {
    for (int slot = 0; slot < FRAME_MOST_SLOTS; slot++)
        for (int fresh = 0; fresh < 1 << ITEM_MAX_INPUTS; fresh++)
            device_forget(lane->device, &lane->recordings[slot][fresh]);
}

static void drop_plan(Lane *lane) {
    forget_recordings(lane);
    if (lane->plan)
        lane->tool->destroy(lane->plan);
    lane->plan = NULL;
    frame_slots_free(&lane->slots, lane->device);
    lane->allocated_before = lane->device->bytes_allocated;
}

static bool set_up_item(Lane *lane, const Item *item, Error *error) {
    const Tool *tool = lane->tool;
    const Image *image = &item->inputs[0]->image;
    if (image->width != lane->width || image->height != lane->height)
        drop_plan(lane);
    lane->width = image->width;
    lane->height = image->height;
    if (!lane->plan)
        lane->plan = tool->create(lane->device, lane->settings, image->width, image->height, error);
    bool replanned = false;
    if (!lane->plan ||
        !frame_slots_stage(&lane->slots, lane->device, item, &lane->staged, &lane->changes,
                           error) ||
        (tool->begin && !tool->begin(lane->plan, item, &lane->staged, &replanned, error)))
        return false;
    if (replanned || lane->changes.moved)
        forget_recordings(lane);
    if (replanned)
        frame_slots_forget_others(&lane->slots, &lane->staged);
    for (size_t i = 0; i < item->input_count; i++) {
        lane->changes.fresh[i] |= replanned;
        lane->frames_prepared += lane->changes.fresh[i];
    }
    return true;
}

static void queue_item(void *context) {
    const Lane *lane = context;
    const StagedItem *staged = &lane->staged;
    for (size_t i = 0; lane->tool->prepare && i < staged->count; i++)
        if (lane->changes.fresh[i])
            lane->tool->prepare(lane->plan, staged->slots[i], &staged->frames[i]);
    lane->tool->estimate(lane->plan, staged);
}

static bool run_item(Lane *lane, Item *item, Error *error) {
    const Invocation *invocation = lane->invocation;
    if (invocation->benchmark_runs > 0)
        return benchmark_run(lane->device, queue_item, lane, lane->tool->command.name,
                             invocation->benchmark_runs, invocation->verbose, item, error);
    const bool *fresh = lane->changes.fresh;
    Recording **recording = &lane->recordings[lane->staged.slots[0]][fresh[0] | fresh[1] << 1];
    device_replay(lane->device, recording, queue_item, lane);
    return lane->tool->fetch(lane->plan, item, error);
}

bool lane_compute(Lane *lane, Item *item, Error *error) {
    if (set_up_item(lane, item, error) && run_item(lane, item, error))
        return true;
    // The next item starts afresh, with nothing queued that still reads this one's pictures.
    item->ends_run = !device_recover(lane->device);
    drop_plan(lane);
    return false;
}

size_t lane_memory(const Lane *lane) {
    return lane->device->bytes_allocated - lane->allocated_before;
}

void lane_close(Lane *lane) {
    if (!lane->device)
        return;
    drop_plan(lane);
    device_close(lane->device);
    lane->device = NULL;
    lane->allocated_before = 0;
}
