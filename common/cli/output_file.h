// A file that appears whole or not at all: it is written under a hidden name and then renamed.
// Stdout, devices and FIFOs are written directly. Errors give the cause alone.
#pragma once

#include "common/base/error.h"

#include <limits.h>

typedef struct {
    bool open;
    int descriptor;
    int slot; // of its hidden name, or -1 when written directly
    char target[PATH_MAX];
} OutputFile;

// Whether `path` takes any number of items back to back: "-", a device or a FIFO.
bool output_is_stream(const char *path);

// One spelling for all paths to an output: absolute, with links followed as far as the path exists.
void output_resolve(const char *path, char resolved[2 * PATH_MAX]);

// Whether two paths or templates, however they are spelt, would mix or replace each other's data.
bool outputs_clash(const char *first, const char *second);

// Makes missing folders. For one thread at a time.
bool output_file_open(OutputFile *file, const char *path, Error *error) MUST_CHECK;
bool output_file_write(OutputFile *file, const void *bytes, size_t count, Error *error) MUST_CHECK;

// Both close the file, and do nothing where it is not open.
bool output_file_commit(OutputFile *file, Error *error) MUST_CHECK;
void output_file_discard(OutputFile *file);
