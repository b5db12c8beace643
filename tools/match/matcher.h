// cv-match's steps for the runner: from an item's two tables to their matches.
#pragma once

#include "common/io/text/keypoints.h"
#include "kernels/match/match.h"
#include "kernels/model/model.h"
#include "tools/support/runner.h"

typedef struct {
    MatchParams params; // what a preset sets
    ModelParams model;
    const char *model_output, *image_name;
    bool sequence;

    // What follows from the command line.
    bool in_step;                    // A and B are two operands
    bool is_folder[ITEM_MAX_INPUTS]; // of those
    bool file_per_pair;
} MatchSettings;

// Reads the tables of cv-features.
extern const FrameReader KEYPOINT_READER;

static inline const Keypoints *keypoints_of(const Item *item, size_t side) {
    return (const Keypoints *)item->inputs[side]->packet.bytes.data;
}

void *matcher_create(Device *device, const void *settings, size_t width, size_t height,
                     Error *error) MUST_CHECK;
void matcher_destroy(void *plan);

// The staged frame's width and height are the two counts of points.
bool matcher_upload(void *plan, const Item *item, StagedItem *staged, Error *error) MUST_CHECK;
void matcher_estimate(void *plan, const StagedItem *staged);

// Leaves a Match for each point of the first table in the item's records.
bool matcher_fetch(void *plan, Item *item, Error *error) MUST_CHECK;
