// Buffered bytes of a file or a pipe. Nothing here waits for more bytes than were asked for.
#pragma once

#include "common/base/buffer.h"
#include "common/base/path.h"

enum { SOURCE_WINDOW = 1 << 16, SOURCE_END = -1 };

typedef struct {
    int descriptor;
    bool is_stdin;
    bool is_regular;    // a file on disk, not a pipe or a device
    bool awaits_writer; // a FIFO that has not been read yet
    bool ended;         // no more will arrive
    bool skips;         // see source_take_samples()
    size_t skipped;     // by that
    uint64_t inode;     // of a regular file
    int failure;        // errno of the read that failed, or 0
    uint64_t position;  // bytes consumed so far
    size_t next, end;   // the unconsumed part of `window`
    uint8_t window[SOURCE_WINDOW];
} Source;

// Opens a file, a FIFO, or stdin for "-". It does not wait for the writer of a FIFO, who may thus
// open and fill two of them in any order.
bool source_open(Source *source, const char *path, Error *error) MUST_CHECK;
void source_close(Source *source);

// Waits until `count` bytes (at most SOURCE_WINDOW) are at source_bytes(), or the input ends.
// Returns how many are there, which may be more.
size_t source_fill(Source *source, size_t count);

static inline const uint8_t *source_bytes(const Source *source) {
    return source->window + source->next;
}

// Consumes bytes that source_fill() has shown.
static inline void source_advance(Source *source, size_t count) {
    source->next += count;
    source->position += count;
}

// The next byte, or SOURCE_END.
static inline int source_peek(Source *source) {
    return source->next < source->end || source_fill(source, 1) > 0 ? *source_bytes(source)
                                                                    : SOURCE_END;
}

static inline int source_get(Source *source) {
    const int byte = source_peek(source);
    if (byte != SOURCE_END)
        source_advance(source, 1);
    return byte;
}

bool source_starts_with(Source *source, const char *text);

// Appends exactly `count` bytes of a `what`, such as "PNG".
bool source_take(Source *source, size_t count, const char *what, Buffer *bytes,
                 Error *error) MUST_CHECK;

// Likewise for bytes that demuxing does not look at. While `skips` is set, those of a
// regular file are passed over instead.
bool source_take_samples(Source *source, size_t count, const char *what, Buffer *bytes,
                         Error *error) MUST_CHECK;

// Consumes `count` bytes, or as many as are left.
void source_pass(Source *source, uint64_t count);

// Of a regular file: the offset of the next byte, and how many are left.
bool source_locate(Source *source, uint64_t *offset, uint64_t *left) MUST_CHECK;

// Reads `count` bytes anywhere in a regular file, and consumes none.
bool source_read_at(Source *source, uint64_t offset, size_t count, uint8_t *bytes) MUST_CHECK;

// Fails if a read has failed.
bool source_check(const Source *source, Error *error) MUST_CHECK;

// Says why the bytes ran out inside a `what`. Returns false.
static inline bool source_ran_out(const Source *source, const char *what, Error *error) {
    return source_check(source, error) && error_set(error, "truncated %s", what);
}

// What messages call a path.
static inline const char *source_name(const char *path) {
    return path_is_dash(path) ? "stdin" : path;
}

// Names the path before the cause. Returns false.
static inline bool source_blame(const char *path, Error *error) {
    return error_blame(error, source_name(path));
}
