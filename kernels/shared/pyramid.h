// A frame halved again and again (Burt and Adelson, "The Laplacian Pyramid as a Compact Image
// Code", 1983). Level 0 is the frame itself. Each further level is the one before, smoothed by
// (1 4 6 4 1) / 16 along both axes and mirrored about its edge pixels: pixel x lies on pixel 2x
// there, and a side of n becomes (n + 1) / 2. All back ends give the same bytes.
#pragma once

#include "kernels/device/device.h"
#include "kernels/shared/frame.h"

BEGIN_C_API

enum { PYRAMID_MAX_LEVELS = 17 }; // takes the longest side down to one pixel

typedef struct {
    float *samples; // device memory, packed rows, 0..255
    int width, height;
} PyramidLevel;

typedef struct {
    PyramidLevel levels[PYRAMID_MAX_LEVELS];
    int level_count;
} Pyramid;

// How many of the first `most` levels keep both sides at `least_side` or more; at least 1.
int pyramid_count_levels(int width, int height, int least_side, int most);

// For a layout function; see arena.h. `level_count` is 1 to PYRAMID_MAX_LEVELS.
void pyramid_lay_out(Pyramid *pyramid, Arena *arena, int width, int height, int level_count);

// Queues the work that fills every level. The frame has the size of level 0.
void pyramid_build(Device *device, const Pyramid *pyramid, const Frame *frame);

END_C_API
