// A list of inputs: a path, or a tab-separated pair of paths, on each line.
#pragma once

#include "common/base/buffer.h"

// A zeroed one is empty.
typedef struct {
    Buffer text;
    char **paths; // into `text`; those of a pair follow each other
    size_t count;
    bool holds_pairs;
} PathList;

// Reads a file, or stdin for "-". The error names it. Call path_list_free() whatever the result.
bool path_list_read(const char *path, PathList *list, Error *error) MUST_CHECK;
void path_list_free(PathList *list);
