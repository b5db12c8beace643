// A file that appears whole or not at all: it is written under a temporary name and then renamed.
// Stdout, devices and FIFOs are written directly. Errors give the cause alone.
#pragma once

#include "common/base/path.h"
#include "common/base/temporary_file.h"

// It must not move while it is open.
typedef struct {
    bool open, direct;
    int descriptor;
    TemporaryFile temporary; // unless it is written directly
    char target[PATH_MAX];
} OutputFile;

// What messages call an output.
static inline const char *output_name(const char *path) {
    return path_is_dash(path) ? "stdout" : path;
}

// Whether `path` takes any number of items back to back: "-", a device or a FIFO.
bool output_is_stream(const char *path);

// Fails for a path such as /dev/fd/5 whose descriptor the process was not given.
bool output_check_descriptor(const char *path, Error *error) MUST_CHECK;

// One spelling for all paths to an output: absolute, with links followed as far as the path exists.
void output_resolve(const char *path, char resolved[2 * PATH_MAX]);

// Whether two paths or templates, however they are spelt, would mix or replace each other's data.
bool outputs_clash(const char *first, const char *second);

// Makes missing folders. A file that is replaced keeps its mode, and one that is write-protected is
// not replaced.
bool output_file_open(OutputFile *file, const char *path, Error *error) MUST_CHECK;

// Writes all the bytes, to the descriptor of an open file or to any other.
bool output_write(int descriptor, const void *bytes, size_t count, Error *error) MUST_CHECK;

// After the last write: dates the file 1970, so that make does not take it for current.
bool output_file_backdate(OutputFile *file, Error *error) MUST_CHECK;

// Both close the file, and do nothing where it is not open.
bool output_file_commit(OutputFile *file, Error *error) MUST_CHECK;
void output_file_discard(OutputFile *file);
