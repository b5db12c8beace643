// The file in which an output NAME grows until it is whole: .NAME.part, beside it. A signal that
// ends the process removes it. Its writer holds a lock on it, so one that `kill -9` left can be
// told from one that another process is writing. Thread-safe. Errors give the cause alone.
#pragma once

#include "common/base/error.h"

#include <limits.h>
#include <sys/stat.h>

// It must not move while it is open.
typedef struct TemporaryFile {
    int descriptor;
    struct TemporaryFile *previous, *next; // among the open ones
    char path[PATH_MAX + 64];
    struct stat status; // once it is renamed
} TemporaryFile;

// On failure errno tells why too.
bool temporary_file_create(TemporaryFile *file, const char *target, mode_t mode,
                           Error *error) MUST_CHECK;

// Both close it. The first removes it on failure.
bool temporary_file_rename(TemporaryFile *file, const char *target, Error *error) MUST_CHECK;
void temporary_file_remove(TemporaryFile *file);

void temporary_file_remove_abandoned(const char *target);

// Never returns once a signal has come, so that the process ends by it and reports nothing more.
void temporary_files_yield_to_signal(void);
