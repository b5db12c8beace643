// Replaces the masked pixels of a frame by a smooth blend of those around them, by pull and push:
// the known pixels are averaged into ever coarser levels, and each level then takes its empty
// cells from the next coarser. Masked samples have no effect, and need not be finite. With none
// known, the result is 0. All back ends give the same bytes.
#pragma once

#include "kernels/device/stage.h"
#include "kernels/shared/frame.h"

enum { FILL_MAX_LEVELS = 16 }; // halves the longest side down to one cell

// A square of pixels. Pulling sets both to means over it, with 0 for a masked pixel; pushing turns
// `value` into the filled brightness.
typedef struct __attribute__((aligned(8))) {
    float value, known;
} FillCell;

typedef struct {
    FillCell *cells; // packed
    int width, height;
} FillLevel;

// Scratch. The first level has half the frame's sides, rounded up, and the last has one cell.
typedef struct {
    FillLevel levels[FILL_MAX_LEVELS];
    int level_count;
} FillPyramid;

typedef struct {
    Frame source;
    const uint8_t *mask; // of the same size; zero where the source is to be replaced
    const FillPyramid *pyramid;
    float *target; // likewise; may be a deep source itself
} FrameFillJob;

BEGIN_C_API

// For a layout function; see arena.h.
void fill_pyramid_lay_out(FillPyramid *pyramid, Arena *arena, int width, int height);

END_C_API

DECLARE_STAGE(frame_fill, FrameFillJob)
