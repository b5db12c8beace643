// A frame at another size, with the outer edges of both aligned. The filter is a triangle that
// reaches one pixel of the smaller picture to each side: bilinear when enlarging, and wide enough
// against aliasing when shrinking. Its weights are shared out among the pixels inside the frame.
// All back ends give the same bytes.
#pragma once

#include "kernels/device/stage.h"
#include "kernels/shared/frame.h"

typedef struct {
    Frame source;
    float *between; // scratch: the source's width x the target's height
    float *target;  // width x height, packed
    int width, height;
} FrameResizeJob;

DECLARE_STAGE(frame_resize, FrameResizeJob)
