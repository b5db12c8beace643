// Groups the catalogue's frames into items. A folder or a file of several frames is a sequence; so
// is a run of single files.
#pragma once

#include "common/cli/catalogue.h"

typedef enum {
    FLAW_NONE,
    FLAW_SHORT_SEQUENCE,
    FLAW_ODD_FRAME, // the last of an odd number, taken two by two
    FLAW_NO_PARTNER,
} Flaw;

typedef struct {
    size_t index, position; // see Item
    size_t count;
    FrameRef frames[ITEM_MAX_INPUTS];
    Flaw flaw; // with one, the item holds a frame only to be reported
} ItemRef;

// Set the first member, and the next two if the catalogue is live; zero the rest.
typedef struct {
    Catalogue *catalogue;
    // Counts one more frame of a live operand, or its end. False gives up the walk.
    bool (*pull)(void *context, size_t operand);
    void *context;

    size_t next_index;
    FrameRef next, last;
    bool has_last, last_was_single, over;
} ItemWalk;

// Waits for no frame beyond the item's, except to tell a single picture on a pipe among several
// operands.
bool item_walk_next(ItemWalk *walk, ItemRef *item);

bool item_walk_has_frame(ItemWalk *walk, size_t operand, size_t index);

// Whether the item is known to fail before it is read.
bool item_is_doomed(const Catalogue *catalogue, const ItemRef *item);

void item_explain_flaw(const Catalogue *catalogue, const ItemRef *item, Error *error);
