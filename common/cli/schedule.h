// Names each item's outputs, checks the names, and decides by -s and -r which items to do: for all
// before work starts, or where the catalogue is live, for each as it comes.
//
// Items that build on each other, or that share a file named by a template, form a block. A block
// is done or left as one.
#pragma once

#include "common/cli/input_guard.h"
#include "common/cli/item_files.h"
#include "common/cli/name_claims.h"

// Set the first three members and zero the rest.
typedef struct {
    const Pipeline *pipeline;
    Catalogue *catalogue;
    const Outlet *outlets;

    ItemFiles files;      // of the last item that was wanted
    size_t wanted_count;  // 0 where the catalogue is live
    size_t current_count; // items that -r left
    bool has_work;        // some item may come to be computed

    size_t item_count, block_count;
    uint8_t *wanted; // a bit for each item, unless the catalogue is live
    bool owns_block, owned_last, all_current;
    Freshness side_inputs;
    NameClaims claims;
    InputGuard guard;
} Schedule;

// Both return an exit status.
int schedule_prepare(Schedule *schedule, Error *error);
// For every item, in order.
int schedule_judge(Schedule *schedule, const ItemRef *item, bool *wanted, Error *error);

void schedule_free(Schedule *schedule);
