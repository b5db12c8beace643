#include "common/base/path.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void path_folder(const char *path, char *folder) {
    const char *slash = strrchr(path, '/');
    int length = slash ? (int)(slash - path) : 0;
    while (length > 0 && path[length - 1] == '/')
        length--;
    if (length == 0)
        (void)snprintf(folder, PATH_MAX, "%s", slash ? "/" : ".");
    else
        (void)snprintf(folder, PATH_MAX, "%.*s", length, path);
}

const char *path_file_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

int path_stem_length(const char *name) {
    const char *dot = strrchr(name, '.');
    return (int)(dot && dot != name ? (size_t)(dot - name) : strlen(name));
}

const char *path_extension(const char *path) {
    const char *dot = strrchr(path_file_name(path), '.');
    return dot ? dot + 1 : "";
}

bool path_stat(const char *path, struct stat *status) {
    return (path_is_dash(path) ? fstat(STDIN_FILENO, status) : stat(path, status)) == 0;
}

bool path_is_regular_file(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}
