// Brings an item's pictures into device memory as Frames, keeping one that is already there.
#pragma once

#include "common/cli/item.h"
#include "kernels/device/device.h"
#include "kernels/shared/frame.h"

// An item's frames in device memory. Each lies in slot 0 or 1; the later frame of a pair stays in
// its slot to become the earlier frame of the next.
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

// Zeroed when unused. Serves pictures of one size.
typedef struct {
    FrameSlot slots[ITEM_MAX_INPUTS];
    bool deep;
} FrameSlots;

typedef struct {
    bool fresh[ITEM_MAX_INPUTS]; // the item's frame was not in its slot before
    bool moved;                  // the slots have new addresses or another depth
} SlotChanges;

// `white` is that of --white, or 0. The uploads are queued, not waited for.
bool frame_slots_stage(FrameSlots *slots, Device *device, const Item *item, float white,
                       StagedItem *staged, SlotChanges *changes, Error *error) MUST_CHECK;

void frame_slots_free(FrameSlots *slots, Device *device);
