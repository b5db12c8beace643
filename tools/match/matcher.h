// Matches the two tables of an item on a device.
#pragma once

#include "common/cli/item.h"
#include "kernels/match/match.h"

// Start with `device` and `params`, and zero the rest.
typedef struct {
    Device *device;
    MatchParams params;
    MatchPlan *plan;
    MatchKind kind;
    size_t capacity;
    uint8_t *descriptors; // in device memory: room for `capacity` of each set
    MatchSet sets[2];
} Matcher;

// Leaves a Match for each point of the first table in the item's records.
bool matcher_run(Matcher *matcher, Item *item, Error *error) MUST_CHECK;

// Leaves the row of -b there instead, with the two counts of points as width and height.
bool matcher_time(Matcher *matcher, Item *item, int runs, bool by_stage, Error *error) MUST_CHECK;

// Frees the device memory. The matcher can be run again.
void matcher_release(Matcher *matcher);
