// The stages of Farnebäck's method. A GPU does all levels of a frame in each launch.
#pragma once

#include "kernels/device/stage.h"
#include "kernels/farneback/farneback_math.h"

typedef struct {
    int width, height;
    float step_x, step_y; // frame pixels per pixel
    int blur_radius;
    const float *blur; // 2 blur_radius + 1 weights between two zeros
    float *squat;      // GPU scratch: the level's height, the frame's width
    float *image;
} ShrinkLevel;

// Each level is the frame itself, blurred with mirrored edges and sampled bilinearly. The blur is
// evaluated only where it is sampled.
typedef struct {
    Frame frame;
    float *scratch; // CPU: shrink_scratch_count() floats a worker
    int level_count;
    ShrinkLevel levels[FARNEBACK_MAX_LEVELS]; // finest first
} ShrinkJob;

// A frame's row with its mirrored margins.
static inline size_t shrink_scratch_count(int frame_width, int largest_blur_radius) {
    return (size_t)frame_width + (size_t)shrink_tap_count(largest_blur_radius);
}

DECLARE_STAGE(farneback_shrink, ShrinkJob)

typedef struct {
    int width, height;
    const float *image;
    Expansion expansion;
} ExpandLevel;

// Fits a quadratic around every pixel of every level, with repeated edges.
typedef struct {
    FitFilters filters;
    int level_count;
    ExpandLevel levels[FARNEBACK_MAX_LEVELS];
} ExpandJob;

DECLARE_STAGE(farneback_expand, ExpandJob)

// One iteration at one level: each pixel's equations at `flow`, summed over the window with
// repeated edges, and solved.
typedef struct {
    int width, height;
    Expansion from, to;
    const FlowVector *flow;
    FlowVector *updated; // not `flow`
    float *scratch;      // update_scratch_count() floats
    Window window;
} UpdateJob;

enum {
    UPDATE_STRIP_COLUMNS = 320,  // CPU: the most that a worker walks down at once
    UPDATE_RUN_ROWS = 4,         // CPU: rows that share their vertical sums
    UPDATE_MAX_FUSED_RADIUS = 12 // GPU: wider windows go through device memory
};

static inline size_t update_ring_count(int radius) {
    return (size_t)(2 * radius + UPDATE_RUN_ROWS) * EQUATION_TERMS * UPDATE_STRIP_COLUMNS;
}

static inline size_t update_scratch_count(const Device *device, int width, int height, int radius) {
    if (!device_is_gpu(device))
        return device_worker_count(device) * update_ring_count(radius);
    return radius > UPDATE_MAX_FUSED_RADIUS ? pixel_index(0, height, width) * 2 * EQUATION_TERMS
                                            : 0;
}

DECLARE_STAGE(farneback_update, UpdateJob)
