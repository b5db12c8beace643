// The images, or the tables, of a folder.
#pragma once

#include "common/base/buffer.h"
#include "common/io/decode.h"

#include <limits.h>

typedef struct {
    const char *path; // the caller's
    Buffer names;     // back to back
    char **sorted;    // into `names`
    size_t count;
    bool has_links; // or may have
} Folder;

bool folder_exists(const char *path);

// Whether a file found in a folder is an input.
bool folder_takes_file(const char *path, Content content);

// What messages call such files.
static inline const char *folder_noun(Content content) {
    return content == CONTENT_KEYPOINTS ? "tables" : "images";
}

// Lists in natural order (2.png before 10.png), without hidden files, folders and other files.
bool folder_list(const char *path, Content content, Folder *folder, Error *error) MUST_CHECK;
void folder_free(Folder *folder);

static inline size_t folder_size(const Folder *folder) {
    return folder->count;
}

// Returns `room`.
const char *folder_path(const Folder *folder, size_t index, char room[PATH_MAX]);
