// What the two stages that refine flow have in common. In both, each pixel gives five terms, which
// are summed over a window; the sums give the pixel's new vector.
#pragma once

#include "kernels/farneback/expand_math.h"

// ---- The window

enum { WINDOW_MAX_RADIUS = FARNEBACK_MAX_WINDOW / 2, WINDOW_MIN_BOX_RADIUS = 3 };

// The presets' boxes, for which both back ends unroll their sums.
enum { ANY_WINDOW = 0, DEFAULT_BOX_RADIUS = 3, CLASSIC_BOX_RADIUS = 6 };

// The same weights apply along both axes.
typedef struct {
    int radius;
    bool box;      // all weights are 1 and radius >= WINDOW_MIN_BOX_RADIUS: sums can be shared
    float damping; // added to the determinant of the summed equations; above 0
    float weights[WINDOW_MAX_RADIUS + 1]; // from the centre outwards
} Window;

// Of the window's 2 radius + 1 taps.
PORTABLE float window_weight(const Window *window, int tap) {
    return window->weights[max_int(tap - window->radius, window->radius - tap)];
}

enum { TERM_COUNT = 5 };

typedef struct {
    float values[TERM_COUNT];
} Terms;

// ---- Where a vector leads

// A place in a level, or the level's last column and row.
typedef struct {
    float x, y;
} Place;

PORTABLE Place last_place(int width, int height) {
    const Place last = {(float)(width - 1), (float)(height - 1)};
    return last;
}

PORTABLE Place move_place(Place place, FlowVector flow) {
    const Place moved = {place.x + flow.u, place.y + flow.v};
    return moved;
}

PORTABLE Place clamp_place(Place place, Place last) {
    const Place clamped = {clamp_float(place.x, 0, last.x), clamp_float(place.y, 0, last.y)};
    return clamped;
}

// Negative outside the level.
PORTABLE float distance_to_edge(Place place, Place last) {
    return lesser(lesser(place.x, last.x - place.x), lesser(place.y, last.y - place.y));
}
