// What happens to a frame before a flow method sees it: masked pixels are filled in, and then it is
// resized. Either may be left out.
#pragma once

#include "common/base/image.h"
#include "common/cli/command.h"
#include "kernels/shared/frame_fill.h"

typedef struct {
    Device *device;
    PictureSize from, to;
    void *fill_memory, *resize_memory;
    FillPyramid pyramid;
    float *filled, *between, *resized;
} Preprocessor;

// Call preprocessor_free() whatever the result.
bool preprocessor_start(Preprocessor *preprocessor, Device *device, PictureSize from,
                        PictureSize to, Error *error) MUST_CHECK;
void preprocessor_free(Preprocessor *preprocessor);

// Needed before the first mask.
bool preprocessor_allow_masks(Preprocessor *preprocessor, Error *error) MUST_CHECK;

// Only queues work. `mask` is NULL, or device memory of the frame's size. The result lasts until
// the next call.
Frame preprocessor_apply(const Preprocessor *preprocessor, const Frame *frame, const uint8_t *mask);

static inline size_t picture_pixels(PictureSize size) {
    return size.width * size.height;
}

static inline bool picture_sizes_match(PictureSize a, PictureSize b) {
    return a.width == b.width && a.height == b.height;
}

static inline PictureSize picture_size_of(const Image *image) {
    return (PictureSize){image->width, image->height};
}
