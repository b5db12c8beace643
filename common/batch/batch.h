// The one loop of all tools: inputs -> items -> plan -> workers -> outputs. A failed item is
// reported, and the batch goes on. docs/architecture.md has the picture.
#pragma once

#include "common/batch/job.h"

// The whole of main(). `settings` holds the defaults that no preset covers. `run` gets a batch of
// single grey frames with the output of -o. It adds the rest, and returns the exit status, usually
// that of batch_run().
int batch_main(const Command *command, void *settings, int argc, char **argv,
               int (*run)(Batch *batch, void *settings));

// Reads every operand as `content`.
void batch_set_content(Batch *batch, Content content);

// Leaves the batch with this one output. `pattern` is a template, or NULL for stdout.
bool batch_set_output(Batch *batch, const char *pattern, Format format, Error *error) MUST_CHECK;

// Adds the output that an option names, in the one of `formats` that its extension calls for. Does
// nothing where `pattern` is NULL.
bool batch_add_output(Batch *batch, const char *pattern, const Format *formats,
                      Error *error) MUST_CHECK;

// Makes the only output two, in which %a is x and y.
void batch_split_axes(Batch *batch);

// Declares a file or folder that an option names, before it is read. Does nothing for NULL.
void batch_add_side_input(Batch *batch, const char *path);

// Likewise for a template that gives each item a file.
bool batch_add_side_template(Batch *batch, const char *pattern, Error *error) MUST_CHECK;

// Whether -s or -r may leave items out.
static inline bool batch_may_skip(const Batch *batch) {
    return batch->invocation.shard_count > 1 || batch->invocation.resume;
}

// Fails unless stdin is read once at most, and has a pipe or a file behind it where it stands for
// missing operands. batch_run() checks it too, but after side inputs have been read.
bool batch_check_stdin(const Batch *batch, Error *error) MUST_CHECK;

// Returns the exit status.
int batch_run(Batch *batch);
