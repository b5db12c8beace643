// Groups the frames of the inputs into items.
#pragma once

#include "common/batch/job.h"

// Set `batch`, whose inputs are counted, and zero the rest.
typedef struct {
    const Batch *batch;
    size_t count; // of items so far
    FrameRef next, last;
    bool has_last, last_was_single;
} ItemWalk;

// Gives the item its numbers and `refs`. One whose frames do not go together comes as failed. Waits
// for no frame beyond the item's, except to tell a single picture on a pipe among several operands.
bool item_walk_next(ItemWalk *walk, Item *item);

// Whether the item is known to fail before it is read.
bool item_is_doomed(const Inputs *inputs, const Item *item);

// All that the item's outputs are made from, given the fingerprint of each of its frames and that
// of the item before.
Fingerprint item_fingerprint(const Batch *batch, const Item *item, const Fingerprint *frames,
                             Fingerprint before);

// What the fingerprint of each of an output's files starts from.
Fingerprint output_fingerprint(const Batch *batch, size_t output);

void item_free_storage(Item *item);
