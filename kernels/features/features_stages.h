// The stages of feature detection, in order. Each serves all levels.
#pragma once

#include "kernels/device/stage.h"
#include "kernels/features/features.h"

// A corner of one level as a number: the greater is the stronger, and no two are equal.
typedef uint64_t CornerKey;

// No two corners touch, so a cell has room for all that can lie in it.
enum { CELL_SIDE = 16, CELL_CAPACITY = CELL_SIDE * CELL_SIDE / 4 };

// A level's corners by square cells, in any order within a cell.
typedef struct {
    CornerKey *keys; // CELL_CAPACITY a cell
    uint8_t *counts;
    int columns, rows;
} CornerGrid;

// A level's corners after suppression, with room for the densest packing that the radius allows.
typedef struct {
    CornerKey *keys, *spare;
    uint32_t capacity;
} CornerList;

typedef struct {
    FeaturesParams params;
    Features features;
    CornerGrid grids[FEATURES_MAX_LEVELS];
    CornerList lists[FEATURES_MAX_LEVELS];
    uint32_t *list_lengths; // a level each
    int border;             // no corner is nearer to a level's edge
    int threshold;          // in LevelSample units
    LevelSample *scratch;   // for the CPU: SCRATCH_ROWS rows of level 0's stride a worker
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
DECLARE_STAGE(features_corners, FeaturesJob)

// Fills the lists, in any order, with the corners that have no stronger one within the radius.
DECLARE_STAGE(features_suppress, FeaturesJob)

// Makes points, but for their angles, of each level's share of the count. Spoils the lists.
DECLARE_STAGE(features_select, FeaturesJob)

DECLARE_STAGE(features_orient, FeaturesJob)
