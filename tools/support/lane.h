// A device with a tool's plan on it, which computes one item at a time.
#pragma once

#include "tools/support/runner.h"

// Set the first four members and `slots`' own, and zero the rest.
typedef struct {
    const Tool *tool;
    const void *settings;
    const Invocation *invocation;
    Device *device;

    void *plan;
    size_t width, height;    // that the plan serves
    size_t allocated_before; // the device's count when the plan was begun
    FrameSlots slots;
    StagedItem staged;
    SlotChanges changes;
    size_t frames_prepared;
    // By the slot of the first frame, which settles the other's, and by a bit for each fresh frame.
    Recording *recordings[FRAME_MOST_SLOTS][1 << ITEM_MAX_INPUTS];
} Lane;

bool lane_compute(Lane *lane, Item *item, Error *error) MUST_CHECK;

// No less than the device memory that its plan and frames take.
size_t lane_memory(const Lane *lane);

// Also closes the device. The lane can be given another.
void lane_close(Lane *lane);
