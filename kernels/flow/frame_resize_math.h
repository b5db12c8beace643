// The taps of frame_resize along one axis. Positions are whole numbers, in units of which a source
// pixel has 2 x the target's side, so they are exact at any size.
#pragma once

#include "kernels/shared/portable.h"

typedef struct {
    int first, count; // source pixels
    int offset;       // of the first from the target pixel's centre
    int pitch, reach;
} TentSpan;

PORTABLE TentSpan tent_span(int index, int side, int source_side) {
    const int pitch = 2 * side, reach = 2 * max_int(side, source_side);
    const int64_t centre = (int64_t)(2 * index + 1) * source_side;
    const int first = max_int((int)((centre - reach + side) / pitch), 0);
    const int end = min_int((int)((centre + reach + side - 1) / pitch), source_side);
    const TentSpan span = {first, end - first, (int)((int64_t)first * pitch + side - centre), pitch,
                           reach};
    return span;
}

// Positive for every tap of the span.
PORTABLE float tent_weight(const TentSpan *span, int tap) {
    const int offset = span->offset + tap * span->pitch;
    return (float)(span->reach - max_int(offset, -offset));
}
