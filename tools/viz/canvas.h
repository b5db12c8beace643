// Anti-aliased marks over a frame. (0, 0) is the centre of the top-left pixel.
#pragma once

#include "common/base/image.h"
#include "common/io/text/points.h"
#include "tools/viz/colour.h"

typedef enum { MARK_LINE, MARK_CIRCLE } MarkShape;

typedef struct {
    MarkShape shape;
    Point from, to; // a line's round ends, which coincide in a dot; `from` is a circle's centre
    float radius;   // of a circle
    float width;    // of the stroke
    Colour colour;
} Mark;

// The unit of a mark's sizes: one pixel, and more on large frames.
float canvas_stroke(const Image *frame);

// Copies a frame of any depth to the columns from `left` on, with black below it. `canvas` is 8-bit
// RGB, and has room for it.
void canvas_copy_frame(const Image *canvas, size_t left, const Image *frame);

// Marks may lie partly or wholly outside. A dark edge sets them off from any background.
void canvas_draw_marks(const Image *canvas, const Mark *marks, size_t count);
