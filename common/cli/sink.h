// One destination's files and streams, written in item order: those that several items share, and
// any that an encoding thread could not write.
#pragma once

#include "common/cli/outlet.h"
#include "common/cli/output_file.h"

// Set the first two members and zero the rest. Nothing is opened before the first item.
typedef struct {
    const Pipeline *pipeline;
    const Outlet *outlet;

    Buffer name;
    bool lacks_item; // the output called `name` does
    OutputFile file;
    bool was_opened;
    size_t items_in_file;
    uint64_t origin;
    bool starts_blank, ends_blank; // its first or last item added nothing
    Buffer header;
} Sink;

typedef enum {
    SINK_WRITTEN,
    SINK_ITEM_REFUSED, // the batch can go on
    SINK_BROKEN,       // a write failed
} SinkResult;

// `encoding` is NULL for an item that failed. Errors name the output.
SinkResult sink_put(Sink *sink, const char *name, const char *input_path, uint64_t origin,
                    const Encoding *encoding, Error *error) MUST_CHECK;

// Adds to the output that is open, if one is.
bool sink_append(Sink *sink, const Buffer *bytes, Error *error) MUST_CHECK;

// Commits the last output.
bool sink_flush(Sink *sink, Error *error) MUST_CHECK;

// Discards what was not committed.
void sink_free(Sink *sink);
