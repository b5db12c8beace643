// The file in which an output NAME grows until it is whole: .NAME.part, beside it. A signal that
// ends the process removes it. Its writer holds a lock on it, so one that `kill -9` left can be
// told from one that another process is writing. Thread-safe. Errors give the cause alone.
#pragma once

#include "common/base/error.h"

#include <limits.h>

// It must not move while it is open.
typedef struct HiddenFile {
    int descriptor;
    struct HiddenFile *previous, *next; // among the open ones
    char path[PATH_MAX + 64];
} HiddenFile;

// On failure errno tells why too.
bool hidden_file_create(HiddenFile *file, const char *target, Error *error) MUST_CHECK;

// Both close it. The first removes it on failure.
bool hidden_file_rename(HiddenFile *file, const char *target, Error *error) MUST_CHECK;
void hidden_file_remove(HiddenFile *file);

void hidden_file_remove_abandoned(const char *target);

// Never returns once a signal has come, so that the process ends by it and reports nothing more.
void hidden_files_yield_to_signal(void);
