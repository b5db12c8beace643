// The picture of -m.
#pragma once

#include "common/base/image.h"
#include "kernels/device/device.h"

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

// `what` is what messages call the picture to be masked, such as "frame".
bool mask_check_size(const Mask *mask, const char *what, size_t width, size_t height,
                     Error *error) MUST_CHECK;

// Queues a copy into new device memory, which the caller frees.
bool mask_upload(const Mask *mask, Device *device, uint8_t **copy, Error *error) MUST_CHECK;

// image_find_white() of the pixels that the mask keeps, for a deep grey picture of its size.
float mask_find_white(const Image *mask, const Image *picture);
