// Joins the command line, the pipeline and a device, so that a tool only describes its algorithm.
#pragma once

#include "common/cli/options.h"
#include "common/cli/pipeline.h"
#include "tools/support/frame_slots.h"

// `settings` is the tool's own struct, and `plan` whatever `create` returned.
typedef struct {
    Command command;
    Grouping grouping;
    bool stateful; // see Pipeline

    // Optional. Checks the settings against each other, and may adjust the pipeline (such as its
    // destinations); failing is a usage error.
    bool (*configure)(void *settings, Pipeline *pipeline, Error *error);
    // Optional. Loads the files that options name; `unload` releases them.
    bool (*load)(void *settings, Error *error);
    void (*unload)(void *settings);
    // Optional. The mask that `load` read, or NULL: what it hides has no say in the frames' white.
    const Image *(*mask)(const void *settings);

    // A plan serves items of one size. A long batch may use several at once, each on its own thread
    // and device, unless `stateful` is set or `configure` takes away the pipeline's `widen`.
    void *(*create)(Device *device, const void *settings, size_t width, size_t height,
                    Error *error);
    void (*destroy)(void *plan);

    // Optional. Puts what else the item needs into device memory. Sets `*replanned` where
    // `prepare` and `estimate` will now queue other work than they did.
    bool (*begin)(void *plan, const Item *item, const StagedItem *staged, bool *replanned,
                  Error *error);
    // These two only queue device work, which is recorded once and replayed for later items, and
    // repeated by -b. `prepare` is optional and runs once per frame.
    void (*prepare)(void *plan, int slot, const Frame *frame);
    void (*estimate)(void *plan, const StagedItem *staged);
    // Downloads the result into the item, and waits for the device.
    bool (*fetch)(void *plan, Item *item, Error *error);

    bool (*encode)(const void *settings, const Item *item, Encoding *encoding, Error *error);
    // Optional. After the last item: warnings about the run as a whole.
    void (*report)(const void *settings);
} Tool;

// The whole of main(). `settings` holds the defaults that no preset covers.
int runner_main(const Tool *tool, void *settings, int argc, char **argv);
