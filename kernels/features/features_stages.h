// The stages of detecting and describing, in order. Each serves all levels.
#pragma once

#include "kernels/device/stage.h"
#include "kernels/features/features.h"

// A corner of one level as a number: the greater is the stronger, and no two are equal.
typedef uint64_t CornerKey;

enum { FAST_RADIUS = 3 };

// No two corners touch, so a cell has room for all that can lie in it.
enum { CELL_SIDE = 16, CELL_CAPACITY = CELL_SIDE * CELL_SIDE / 4 };

// From a corner's pixel to the corner, in SHIFTS_PER_PIXEL.
typedef struct {
    int8_t x, y;
} CornerShift;

// A level's corners by square cells, in any order within a cell.
typedef struct {
    CornerKey *keys;     // CELL_CAPACITY a cell
    CornerShift *shifts; // see corner_shift(); NULL where corners lie on whole pixels
    uint8_t *counts;
    int columns, rows;
} CornerGrid;

// A level's corners after suppression, with room for the densest packing that the radius allows.
typedef struct {
    CornerKey *keys, *spare;
    uint32_t capacity;
} CornerList;

// Descriptors are made from a square of PATCH_SIDE samples. Its integral image starts with a row
// and a column of zeros.
enum { PATCH_SIDE = 20, SUMS_SIDE = PATCH_SIDE + 1 };

enum { BOX_TEST_COUNT = 512, BOX_THRESHOLD_UNIT = 16 };

// A BoxPair with its corners as indices into the integral image. It takes one load.
typedef struct __attribute__((aligned(8))) {
    uint16_t first, second, side;
    int16_t threshold;
} BoxTest;

// Room for the column that blending needs beyond the patch, in whole vectors.
PORTABLE int centroid_pitch(int patch) {
    return round_up(patch + 1, LEVEL_PADDING);
}

typedef struct {
    FeaturesParams params;
    Features features;
    CornerGrid grids[FEATURES_MAX_LEVELS];
    CornerList lists[FEATURES_MAX_LEVELS];
    uint32_t *list_lengths; // a level each
    int border;             // no corner is nearer to a level's edge
    int threshold;          // FAST's, in LevelSample units
    float least_response;   // what a peak of the response must exceed
    // `patch` rows of centroid_pitch() weights for the moment along x, then the same for y.
    int16_t *centroid_weights;
    BoxTest *box_tests;
    LevelSample *scratch; // for the CPU: SCRATCH_ROWS rows of level 0's stride a worker
    uint32_t *order;      // for the CPU: the points' indices
    bool orients;         // the points do not come with their angles
    Frame frame;
    const uint8_t *mask; // may be NULL
} FeaturesJob;

enum { SCRATCH_ROWS = 5 };

static inline LevelSample *scratch_row(const FeaturesJob *job, size_t worker, int row) {
    return job->scratch + (worker * SCRATCH_ROWS + row) * job->features.pyramid.levels[0].stride;
}

// Fills the pyramid from the frame, each level from the one before.
DECLARE_STAGE(features_levels, FeaturesJob)

// Fills the grids with the pixels whose FAST score passes the threshold and beats their eight
// neighbours'. Of equal scores the first in reading order wins.
DECLARE_STAGE(features_fast, FeaturesJob)

// The same for the Harris response of every pixel, with the shifts.
DECLARE_STAGE(features_harris, FeaturesJob)

// Fills the lists, in any order, with the corners that have no stronger one within the radius.
DECLARE_STAGE(features_suppress, FeaturesJob)

// Makes points, but for their angles, of each level's share of the count. Spoils the lists.
DECLARE_STAGE(features_select, FeaturesJob)

// Fills `order` so that the points which follow each other share cache lines.
DECLARE_CPU_STAGE(features_order, FeaturesJob)

DECLARE_STAGE(features_orient, FeaturesJob)

// Where `orients`, the CPU finds the angles here too, as fetching a patch takes much of its time.
DECLARE_STAGE(features_describe, FeaturesJob)
