// The images of a folder.
#pragma once

#include "common/base/buffer.h"

typedef struct {
    Buffer paths; // of char *
} Folder;

bool folder_exists(const char *path);

// Lists in natural order (2.png before 10.png), without hidden files, folders and other files.
bool folder_list(const char *path, Folder *folder, Error *error) MUST_CHECK;
void folder_free(Folder *folder);

static inline size_t folder_size(const Folder *folder) {
    return folder->paths.size / sizeof(char *);
}

static inline char *folder_path(const Folder *folder, size_t index) {
    return ((char **)folder->paths.data)[index];
}
