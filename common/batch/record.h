// The record of -r: a file .cv-tools beside the outputs, with an entry for each that was written
// whole. An entry says what the output was made from, and what it was like when written.
//
// Entries are lines, appended under a lock, and the last one for a name counts. One that is lost or
// damaged matches nothing, so its output is only made again.
#pragma once

#include "common/base/buffer.h"
#include "common/base/hash.h"

#include <sys/stat.h>

// Hashes of one file or of several.
typedef struct {
    uint64_t metadata; // sizes and modification times, and all else that must be equal
    uint64_t identity; // inodes and change times: where equal, nothing has touched the files
    uint64_t content;  // decides where they differ, as after `cp -a`
} Fingerprint;

typedef enum {
    FRESHNESS_CURRENT,
    FRESHNESS_UNSURE, // until the content is read
    FRESHNESS_STALE,
} Freshness;

// Without the content.
Fingerprint fingerprint_of_status(const struct stat *status);

// Likewise for a file that is about to be read, or a pipe, whose identity matches nothing.
Fingerprint fingerprint_of_input(const char *path);

// Continues `hash` over the size, time and content of a file that an option names. What cannot be
// read again, such as a pipe, matches nothing.
uint64_t fingerprint_hash_file(uint64_t hash, const char *path);

// Continues the `content` of an output, which starts as 0.
uint64_t fingerprint_add_bytes(uint64_t content, const void *bytes, size_t count);
bool fingerprint_read_content(const char *path, uint64_t *content) MUST_CHECK;

void fingerprint_add(Fingerprint *whole, Fingerprint part);
Freshness fingerprint_compare(Fingerprint present, Fingerprint recorded, bool has_content);

typedef struct {
    uint64_t name; // a hash of the output's path from the record's folder
    Fingerprint inputs, output;
} RecordEntry;

// A zeroed one is closed.
typedef struct {
    Buffer path;
    size_t folder_length;
    HashMap entries; // as they were when it was opened
    int descriptor;  // 0 until the first entry is added
    bool unwritable;
} Record;

// `folder` is empty or ends with a slash, and starts every name that follows. With `may_write`, a
// record of mostly outdated lines is written anew.
bool record_open(Record *record, const char *folder, bool may_write, Error *error) MUST_CHECK;
void record_close(Record *record);

// Judges the output itself, and reads it only with `reads_content`. Unless it is stale, `entry`
// gets its recorded inputs and its present fingerprint. May run beside record_add().
Freshness record_find(const Record *record, const char *name, bool reads_content,
                      RecordEntry *entry);

uint64_t record_hash_name(const Record *record, const char *name);

// The outputs are right without it, so a failure gets only a warning.
void record_add(Record *record, const RecordEntry *entry);
