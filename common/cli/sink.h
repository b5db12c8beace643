// One destination: decides which file each item goes to, and when that file is whole.
#pragma once

#include "common/cli/input_guard.h"
#include "common/cli/naming.h"
#include "common/cli/output_file.h"
#include "common/cli/pipeline.h"

typedef struct Sink {
    const Pipeline *pipeline;
    const struct Sink *all; // of the run, this one among them
    const char *pattern;
    char axis;
    TemplateKind kind;
    bool shares_files;   // several items may follow each other in one output
    bool keeps_the_rest; // a failed item leaves such an output valid

    size_t items_seen;
    Buffer name, next_name;
    bool spoiled; // the output called `name` lacks an item and will not appear
    OutputFile file;
    char first_input[PATH_MAX]; // of `file`
    size_t items_in_file;
    bool starts_blank, ends_blank; // its first or last item added nothing
    Buffer header;
    InputGuard guard;
    void *names_used; // a search tree of resolved names; empty for a template with %d
} Sink;

typedef enum {
    SINK_WRITTEN,
    SINK_ITEM_REFUSED, // the batch can go on
    SINK_BROKEN,       // a write failed
    SINK_MISUSED,      // the template does not suit the inputs
} SinkResult;

// Starts `sinks[destination]`. Failing is a usage error. Nothing is opened before the first item.
bool sink_start(Sink *sinks, const Pipeline *pipeline, size_t destination, Error *error) MUST_CHECK;

// `item` has its index as the number. `encoding` is NULL for an item that failed. Errors name the
// output.
SinkResult sink_put(Sink *sink, const NameParts *item, const Encoding *encoding,
                    Error *error) MUST_CHECK;

// Commits the last output.
bool sink_flush(Sink *sink, Error *error) MUST_CHECK;

// Discards what was not committed.
void sink_free(Sink *sink);
