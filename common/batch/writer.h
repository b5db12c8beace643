// Puts the items' encodings into an output's files or stream, and enters whole files in the record.
// Errors name the output.
#pragma once

#include "common/base/output_file.h"
#include "common/batch/job.h"

// For one thread, and the items in order. Set the first four members and zero the rest.
typedef struct {
    const Batch *batch;
    size_t output;
    Record *record; // NULL without -r
    bool is_part;   // of a whole run's items, as a shard's file of a fixed name is

    bool was_opened;
    // Of the file being written.
    Buffer name, header;
    Buffer withheld; // a first body that only marks its place
    OutputFile file;
    size_t items;
    bool lacks_item;
    RecordEntry entry;
} Writer;

// For any thread: writes an encoding that has a file to itself. A failure is left to writer_put(),
// which tries again and reports in order.
void writer_write_alone(Encoding *encoding, bool fingerprints);

// `fingerprint` is the item's. An error of the kind ERROR_FATAL is a failed write; after any other
// the batch can go on.
bool writer_put(Writer *writer, const Item *item, Fingerprint fingerprint, Error *error) MUST_CHECK;

// Adds `ending`, which may be empty, to the last file, and commits that.
bool writer_finish(Writer *writer, const Buffer *ending, Error *error) MUST_CHECK;

// Discards what was not committed.
void writer_free(Writer *writer);
