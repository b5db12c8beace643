// Brings an item's grey pictures into device memory as Frames, keeping one that is already there,
// and brings results back.
#pragma once

#include "common/batch/batch.h"
#include "kernels/shared/frame_fill.h"

enum { FRAME_MOST_SLOTS = LONGEST_KEPT_STEP + 1 };

// An item's frames in device memory. Each lies in a slot below frame_slots_count(); the later frame
// of a consecutive pair stays in its slot until it has been the earlier frame of another.
typedef struct {
    Frame frames[ITEM_MAX_INPUTS];
    int slots[ITEM_MAX_INPUTS];
    GreyRange ranges[ITEM_MAX_INPUTS]; // the inputs' samples that became 0 and 255
    bool fresh[ITEM_MAX_INPUTS];       // the frame was not in its slot before
    size_t count;
    bool replanned; // the work to queue differs from the last item's
} StagedItem;

typedef struct {
    size_t serial; // of the input that it holds; 0 for none
    void *samples; // that input's own
    size_t capacity;
    float *scaled; // for a deep frame
    GreyRange range;
} FrameSlot;

// Set the first member and zero the rest. Serves pictures of one size until it is freed.
typedef struct {
    const Batch *batch;

    FrameSlot slots[FRAME_MOST_SLOTS];
    bool deep;
    int width, height;

    // For filling holes, from the first picture that has any.
    void *fill_memory;
    uint8_t *known;
    FillPyramid pyramid;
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
