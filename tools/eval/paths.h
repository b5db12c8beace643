// Lists of files, and finding one by its name less its extension.
#pragma once

#include "common/cli/folder.h"

// A zeroed one is empty.
typedef struct {
    Buffer pointers;
    char **by_stem; // after paths_index()
} Paths;

static inline char **paths_array(const Paths *paths) {
    return (char **)paths->pointers.data;
}

static inline size_t paths_count(const Paths *paths) {
    return paths->pointers.size / sizeof(char *);
}

// Adds a copy.
bool paths_add(Paths *paths, const char *path, Error *error) MUST_CHECK;
void paths_free(Paths *paths);

// Adds a folder's files of one kind, in natural order. The error names the folder.
typedef bool (*FolderLister)(const char *folder, Paths *paths, Error *error);
bool list_rasters(const char *folder, Paths *paths, Error *error) MUST_CHECK;
bool list_tables(const char *folder, Paths *paths, Error *error) MUST_CHECK;
// All files but pictures, tables and a README: H1to2p has no extension.
bool list_homographies(const char *folder, Paths *paths, Error *error) MUST_CHECK;

bool paths_index(Paths *paths, Error *error) MUST_CHECK;

// Sets `*found` to the file with the stem of `path`, or to NULL. Fails where two have it.
bool paths_find(const Paths *paths, const char *path, const char **found, Error *error) MUST_CHECK;
