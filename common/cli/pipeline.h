// The one loop of all tools: list the items, decode on threads, compute, encode on threads, commit
// in order. A failed item is reported and the batch goes on.
#pragma once

#include "common/cli/item.h"
#include "common/cli/options.h"
#include "common/io/decode.h"

typedef enum {
    GROUP_SINGLE,      // every frame is an item
    GROUP_CONSECUTIVE, // every frame with the next of its sequence, or one `skip` further on
    GROUP_PAIRED,      // frames 0 and 1 of a sequence, then 2 and 3, and so on
    GROUP_ZIPPED,      // frame k of the first operand with frame k of the second
    GROUP_LISTED,      // operands 0 and 1, then 2 and 3: files of one frame each, as -l lists pairs
} Grouping;

typedef struct {
    const char *path; // a template; NULL or "-" for stdout
    Format format;
} Destination;

enum { PIPELINE_MAX_DESTINATIONS = 3, PIPELINE_MAX_SIDE_INPUTS = 3, PIPELINE_MAX_LANES = 8 };

// What one item adds to one destination.
typedef struct {
    size_t destination; // its index
    Format format;
    Buffer header; // written once, at the start of a file; all its items must agree on it
    Buffer body;
} Encoding;

typedef struct {
    char **operands;
    size_t operand_count;
    const char *list; // that the operands came from, or NULL
    Selection selection;
    // Files that options name, such as a mask; any may be NULL.
    const char *side_inputs[PIPELINE_MAX_SIDE_INPUTS];
    const char *side_templates[PIPELINE_MAX_SIDE_INPUTS]; // likewise, with a file for each item
    Reader *opened; // optional: the first operand, already open; the pipeline closes it
    Grouping grouping;
    size_t skip;   // frames between the two of a consecutive item
    bool backward; // an item of two frames has its later frame first
    Content content;
    Content partner_content; // of the second operand, when zipped
    bool stateful;           // items build on each other, so a failure ends its sequence
    bool any_sizes;          // the two inputs of an item may differ in size
    bool gathers;            // an output named by %d, %s or %f takes one item, and any other all
    bool first_only;         // stop after one item
    bool frugal;             // hold one item at a time
    bool tells_alone; // a run's only picture is marked `alone`, which waits for a pipe's next frame
    bool rows_show_frames; // a table's readers count its frames by its rows, so blank ends get a
                           // warning
    size_t threads;
    Destination destinations[PIPELINE_MAX_DESTINATIONS];
    size_t destination_count;
    char axes[PIPELINE_MAX_DESTINATIONS]; // what %a is in each; 0 where it has no meaning
    size_t first_number;                  // what %d is for item 0

    // The steps get `tool`. Their errors give the cause; the pipeline names the item.
    void *tool;
    // Optional. On the caller's thread, while the first frames decode. Failing ends the run. It is
    // not called where there is nothing to compute.
    bool (*start)(void *tool, Error *error);
    // On the caller's thread, in item order, unless there are several lanes.
    bool (*compute)(void *tool, Item *item, Error *error);
    // Optional, for items that do not build on each other. Lanes are threads that compute side by
    // side, each a run of items at a time. A long batch asks how many suit items like the last one,
    // and is told `most` at most. When an item fails or is much larger, it goes back to one lane
    // and computes the item again. No item is being computed during either call.
    size_t (*widen)(void *tool, size_t most);
    void (*narrow)(void *tool);
    // Optional. On any thread, several items at once: host work that all destinations need.
    bool (*finish)(const void *tool, Item *item, Error *error);
    // Likewise, for each destination.
    bool (*encode)(const void *tool, const Item *item, Encoding *encoding, Error *error);
    // Optional. After the last item, if none has failed: appends to the first destination, which
    // holds them all.
    bool (*conclude)(void *tool, Encoding *encoding, Error *error);
    // Optional. Adds the tool's own lines to -v, before the pipeline's last.
    void (*report)(const void *tool);
} Pipeline;

// What the shared options settle: the operands, the selection, the threads and the first
// destination. The tool adds the rest.
Pipeline pipeline_for(const Invocation *invocation);

// Adds the output that an option names, in the one of `formats` that its extension calls for. Does
// nothing where `path` is NULL. Failing is a usage error.
bool pipeline_add_destination(Pipeline *pipeline, const char *path, const Format *formats,
                              Error *error) MUST_CHECK;

// Makes the only destination two, in which %a is x and y.
void pipeline_split_axes(Pipeline *pipeline);

// Whether -s or -r may leave items out.
static inline bool pipeline_may_skip(const Pipeline *pipeline) {
    return pipeline->selection.shard_count > 1 || pipeline->selection.resume;
}

// Whether the first operand is stdin, and no pipe or file is behind it.
bool pipeline_reads_terminal(const Pipeline *pipeline);

// Whether stdin is read once at most; failing is a usage error. pipeline_run() checks it too, but
// after a side input has been read.
bool pipeline_check_stdin(const Pipeline *pipeline, Error *error) MUST_CHECK;

// Returns the exit status.
int pipeline_run(const Pipeline *pipeline);
