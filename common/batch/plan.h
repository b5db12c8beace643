// Names each item's outputs, has the names checked, and decides by -s and -r which items to do: all
// before work starts, or with a pipe among the inputs, each as it comes.
//
// Items that build on each other, or that share a file named by a template, form a block. A block
// stays in one shard, and is done or left as one.
#pragma once

#include "common/batch/guard.h"
#include "common/batch/items.h"

typedef struct {
    const Batch *batch;
    size_t item_count;                  // of a whole run; 0 with a pipe
    size_t wanted_count;                // likewise
    size_t current_count;               // items that -r leaves
    bool has_work;                      // some item may come to be computed
    Record *records[BATCH_MAX_OUTPUTS]; // under -r; outputs may share one

    // Its own.
    Record opened[BATCH_MAX_OUTPUTS];
    Guard guard;
    uint8_t *freshness; // of each item, unless there is a pipe; other shards' count as current
    ItemWalk walk;
    size_t block_count, handed_out;
    bool owns_block, owned_last;
    // Of the last item.
    FrameRef refs[ITEM_MAX_INPUTS];
    size_t ref_count;
    bool doomed;
    char paths[ITEM_MAX_INPUTS][PATH_MAX];
    Buffer names[BATCH_MAX_OUTPUTS], side_files[BATCH_MAX_SIDE_INPUTS];
    bool continues[BATCH_MAX_OUTPUTS]; // it added to the file of the item before
} Plan;

// `batch` has counted inputs, and must outlast the plan. Call plan_free() whatever the result.
bool plan_make(Plan *plan, const Batch *batch, Error *error) MUST_CHECK;
void plan_free(Plan *plan);

// Describes the next item to do, but for its `inputs`. `*found` is false after the last.
bool plan_next(Plan *plan, Item *item, bool *found, Error *error) MUST_CHECK;

// --dry-run: prints the items instead. Returns the exit status.
int plan_print(Plan *plan);
