// Brings an item's grey pictures into device memory as Frames, keeping one that is already there,
// and brings results back.
#pragma once

#include "common/batch/batch.h"
#include "kernels/device/device.h"
#include "kernels/shared/frame.h"

enum { FRAME_MOST_SLOTS = LONGEST_KEPT_STEP + 1 };

// An item's frames in device memory. Each lies in a slot below frame_slots_count(); the later frame
// of a consecutive pair stays in its slot until it has been the earlier frame of another.
typedef struct {
    Frame frames[ITEM_MAX_INPUTS];
    int slots[ITEM_MAX_INPUTS];
    float whites[ITEM_MAX_INPUTS]; // the inputs' samples that became 255
    bool fresh[ITEM_MAX_INPUTS];   // the frame was not in its slot before
    size_t count;
    bool replanned; // the work to queue differs from the last item's
} StagedItem;

typedef struct {
    void *memory;
    size_t serial; // of the input that it holds; 0 for none
    float white;
    Image scaled; // a deep picture on its way to the device
} FrameSlot;

// Set the first two members and zero the rest. Serves pictures of one size until it is freed.
typedef struct {
    const Batch *batch;
    const Image *mask; // optional: where it is zero, samples have no say in the white

    FrameSlot slots[FRAME_MOST_SLOTS];
    bool deep;
} FrameSlots;

// Two, unless a pair's frames lie further apart and all between them can be kept.
int frame_slots_count(const Batch *batch);

// The uploads are queued, not waited for.
bool frame_slots_upload(FrameSlots *slots, Device *device, const Item *item, StagedItem *staged,
                        Error *error) MUST_CHECK;

// Makes every frame but those of `staged` fresh at its next use.
void frame_slots_forget_others(FrameSlots *slots, const StagedItem *staged);

void frame_slots_free(FrameSlots *slots, Device *device);

// `shape` gives the size, the channels and the type. The copy is queued, not waited for.
bool download_image(Device *device, const void *from, Image shape, Image *image,
                    Error *error) MUST_CHECK;
