// Anti-aliased marks over a frame. (0, 0) is the centre of the top-left pixel.
#pragma once

#include "common/base/image.h"
#include "common/io/points.h"
#include "tools/viz/colour.h"

typedef enum { MARK_LINE, MARK_CIRCLE } MarkShape;

typedef struct {
    MarkShape shape;
    Point from, to; // a line's round ends, which coincide in a dot; `from` is a circle's centre
    float radius;   // of a circle
    float width;    // of the stroke
    Colour colour;
} Mark;

// Fills `canvas`, which is 8-bit RGB of the frame's size, with a frame of any depth.
void canvas_copy_frame(const Image *canvas, const Image *frame, float white);

// Marks may lie partly or wholly outside. A dark edge sets them off from any background.
void canvas_draw_marks(const Image *canvas, const Mark *marks, size_t count);
