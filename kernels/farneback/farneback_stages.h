// The stages of Farnebäck's method. A GPU does all levels of a frame in each launch.
#pragma once

#include "kernels/device/stage.h"
#include "kernels/farneback/shrink_math.h"
#include "kernels/farneback/window_math.h"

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

// One step at one level. Each pixel's terms are summed over the window, with repeated edges.
typedef struct {
    int width, height;
    Expansion from, to;
    FlowVector *flow, *refined; // input and output, which do not overlap
    float *scratch;             // window_scratch_count() floats
    int iterations;             // update: the fields swap roles from each to the next
    float inertia;              // update: how strongly each pixel holds to `flow`
    bool skip_outside;          // update: a pixel that leaves the level gives no equations
    int reach;                  // propagation: how far away the neighbours are
    Window window;
} RefineJob;

static inline void swap_fields(RefineJob *job) {
    FlowVector *flow = job->flow;
    job->flow = job->refined;
    job->refined = flow;
}

enum {
    WINDOW_STRIP_COLUMNS = 320,  // CPU: the most that a worker walks down at once
    WINDOW_RUN_ROWS = 4,         // CPU: rows that share their vertical sums
    WINDOW_MAX_FUSED_RADIUS = 12 // GPU: wider windows go through device memory
};

static inline size_t window_ring_count(int radius) {
    return (size_t)(2 * radius + WINDOW_RUN_ROWS) * TERM_COUNT * WINDOW_STRIP_COLUMNS;
}

static inline size_t window_scratch_count(const Device *device, int width, int height, int radius) {
    if (!device_is_gpu(device))
        return device_worker_count(device) * window_ring_count(radius);
    return radius > WINDOW_MAX_FUSED_RADIUS ? pixel_index(0, height, width) * 2 * TERM_COUNT : 0;
}

// The paper's iterations: each solves the equations that the fits give at `flow`.
DECLARE_STAGE(farneback_update, RefineJob)

// Shifts the field by `reach` in each of four directions. Each pixel takes its vector from the
// field, shifted or not, under which the slopes in its window match best, unless
// that vector is close to its own.
DECLARE_STAGE(farneback_propagate, RefineJob)
