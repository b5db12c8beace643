// A grey input frame in device memory.
#pragma once

#include "kernels/shared/portable.h"

// Rows are packed. Black is 0 and white 255 at either depth; deep samples are finite.
typedef struct {
    const void *samples; // float where `deep`, else uint8_t
    int width, height;
    bool deep;
} Frame;

PORTABLE float grey_sample(const void *samples, bool deep, size_t index) {
    return deep ? ((const float *)samples)[index] : (float)((const uint8_t *)samples)[index];
}

PORTABLE float frame_sample(const Frame *frame, int x, int y) {
    return grey_sample(frame->samples, frame->deep, pixel_index(x, y, frame->width));
}
