// The pixels that a tool leaves out: those that the picture of -m hides, and those without data.
#pragma once

#include "tools/support/transfer.h"

// Without a path there is no mask, and the functions succeed and do nothing.
typedef struct {
    const char *path;
    Image image; // 8 bits: 0 where all the file's channels are zero, else 1
} Mask;

// The error names the file.
bool mask_load(Mask *mask, Error *error) MUST_CHECK;
void mask_free(Mask *mask);

// NULL where there is none.
static inline const Image *mask_image(const Mask *mask) {
    return mask->path ? &mask->image : NULL;
}

// A plan's mask for its current item.
typedef struct {
    const uint8_t *on_host, *on_device; // a byte a pixel; both NULL where all pixels are kept
    bool changed;                       // by the last update

    Device *device;
    const Image *given;
    size_t width, height;
    Image with_holes;
    uint8_t *memory;
} ItemMask;

// `given` may be NULL. `what` is what messages call the picture to be masked, such as "frame".
// Call item_mask_free() whatever the result.
bool item_mask_start(ItemMask *mask, Device *device, const Mask *given, const char *what,
                     size_t width, size_t height, Error *error) MUST_CHECK;
void item_mask_free(ItemMask *mask);

// Leaves out what any of `frames` has no data for, from its column `left` on. Queues the upload.
bool item_mask_update(ItemMask *mask, InputFrame *const *frames, size_t count, size_t left,
                      StagedItem *staged, Error *error) MUST_CHECK;
