// Brings an item's pictures into device memory as Frames, keeping one that is already there.
#pragma once

#include "common/cli/pipeline.h"
#include "kernels/device/device.h"
#include "kernels/shared/frame.h"

enum { FRAME_MOST_SLOTS = 17 };

// An item's frames in device memory. Each lies in a slot below frame_slots_count(); the later frame
// of a consecutive pair stays in its slot until it has been the earlier frame of another.
typedef struct {
    Frame frames[ITEM_MAX_INPUTS];
    int slots[ITEM_MAX_INPUTS];
    float whites[ITEM_MAX_INPUTS]; // the inputs' samples that became 255
    size_t count;
} StagedItem;

typedef struct {
    void *memory;
    size_t serial; // of the input that it holds; 0 for none
    float white;
    Image scaled; // a deep picture on its way to the device
} FrameSlot;

// Set the first three members and zero the rest. Serves pictures of one size until it is freed.
typedef struct {
    const Pipeline *pipeline;
    float white;       // that of --white, or 0
    const Image *mask; // optional: where it is zero, samples have no say in the white

    FrameSlot slots[FRAME_MOST_SLOTS];
    bool deep;
} FrameSlots;

typedef struct {
    bool fresh[ITEM_MAX_INPUTS]; // the item's frame was not in its slot before
    bool moved;                  // the slots have new addresses or another depth
} SlotChanges;

// Two, unless a pair's frames lie further apart and all between them can be kept.
int frame_slots_count(const Pipeline *pipeline);

// The uploads are queued, not waited for.
bool frame_slots_stage(FrameSlots *slots, Device *device, const Item *item, StagedItem *staged,
                       SlotChanges *changes, Error *error) MUST_CHECK;

// Makes every frame but those of `staged` fresh at its next use.
void frame_slots_forget_others(FrameSlots *slots, const StagedItem *staged);

void frame_slots_free(FrameSlots *slots, Device *device);
