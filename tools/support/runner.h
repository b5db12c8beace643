// Joins a batch to a device, so that a tool only describes its algorithm.
#pragma once

#include "tools/support/transfer.h"

// `settings` is the tool's own struct, and `plan` whatever `create` returned.
typedef struct {
    Command command;
    Grouping grouping; // unless -l lists pairs

    // Optional. Checks the settings against each other, and may adjust the batch, such as its
    // readers and outputs. Failing is a usage error.
    bool (*configure)(void *settings, Batch *batch, Error *error);
    // Optional. Loads the files that options name. `unload` comes after the last item, releases
    // them, and may warn about the run as a whole.
    bool (*load)(void *settings, Error *error);
    void (*unload)(void *settings);
    // Optional. The mask that `load` read, or NULL: what it hides has no say in the frames' range.
    const Image *(*mask)(const void *settings);

    // A plan serves items of one size. A long batch may use several at once, each on its own thread
    // and device, unless it is `chained` or `configure` takes away its worker's `copies`.
    void *(*create)(Device *device, const void *settings, size_t width, size_t height,
                    Error *error);
    void (*destroy)(void *plan);

    // Optional, for inputs that are not grey frames, such as colour, fields or tables: brings them
    // into device memory instead of the runner. -b reports the size of the first staged frame.
    bool (*upload)(void *plan, const Item *item, StagedItem *staged, Error *error);
    // Optional. Puts what else the item needs into device memory. Either step sets
    // `staged->replanned` where `prepare` and `estimate` will now queue other work than they did.
    bool (*begin)(void *plan, const Item *item, StagedItem *staged, Error *error);
    // These two only queue device work, which is recorded once and replayed for later items, and
    // repeated by -b. `prepare` is optional and runs once per frame.
    void (*prepare)(void *plan, int slot, const Frame *frame);
    void (*estimate)(void *plan, const StagedItem *staged);
    // Downloads the result into the item, and waits for the device.
    bool (*fetch)(void *plan, Item *item, Error *error);

    // As in Batch.
    bool (*encode)(const void *settings, Item *item, Encoding *encoding, Error *error);
} Tool;

// The whole of main(). `settings` holds the defaults that no preset covers.
int runner_main(const Tool *tool, void *settings, int argc, char **argv);
