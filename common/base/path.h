// The parts of a path, and what it leads to.
#pragma once

#include "common/base/compiler.h"

#include <sys/stat.h>

// Whether it is "-", which stands for stdin or stdout.
static inline bool path_is_dash(const char *path) {
    return path && path[0] == '-' && path[1] == '\0';
}

// The folder that holds `path`, as "." where it names none. `folder` has room for PATH_MAX.
void path_folder(const char *path, char *folder);

// What follows the last slash.
const char *path_file_name(const char *path);

// The length of a file's name without its extension.
int path_stem_length(const char *name);

// Without its dot; "" for none.
const char *path_extension(const char *path);

// stat() of an input, which is stdin for "-".
bool path_stat(const char *path, struct stat *status) MUST_CHECK;

bool path_is_regular_file(const char *path);
