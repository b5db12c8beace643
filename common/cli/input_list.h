// -l: a path, or a tab-separated pair of paths, on each line.
#pragma once

#include "common/base/buffer.h"

// A zeroed one is empty.
typedef struct {
    Buffer text;
    char **paths; // into `text`; those of a pair follow each other
    size_t path_count;
    bool holds_pairs;
} InputList;

// Reads a file, or stdin for "-". The error names it. The paths are never freed.
bool input_list_read(const char *path, InputList *list, Error *error) MUST_CHECK;
