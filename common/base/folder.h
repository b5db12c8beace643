// The files of a folder, in the order in which people number them.
#pragma once

#include "common/base/buffer.h"

#include <limits.h>

// A zeroed one is empty.
typedef struct {
    const char *path; // the caller's
    char **names;
    size_t count;
    bool has_links; // or may have
    Buffer text;    // the names, back to back
} Folder;

// Says whether a file is wanted. It is a regular file, or a link that leads nowhere.
typedef bool (*FileFilter)(const char *path);

bool folder_exists(const char *path);

// Lists the files that `takes` wants, but no hidden ones. A folder without any is an error, in
// which they are called `noun`. Errors give the cause alone.
bool folder_list(const char *path, FileFilter takes, const char *noun, Folder *folder,
                 Error *error) MUST_CHECK;
void folder_free(Folder *folder);

// Returns `room`.
const char *folder_path(const Folder *folder, size_t index, char room[PATH_MAX]);

// As strcmp(), but runs of digits go by their value: 2.png is before 10.png, and equal to 02.png.
int folder_compare_names(const char *a, const char *b);
