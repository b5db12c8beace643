#include "common/cli/folder.h"

#include "common/io/format.h"
#include "common/io/keypoints.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

bool folder_exists(const char *path) {
    struct stat status;
    return strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool folder_takes_file(const char *path, Content content) {
    return content == CONTENT_KEYPOINTS ? keypoints_is_table_file(path)
                                        : format_is_raster_file(path);
}

// Compares two runs of digits by value, however long they are, and steps past both.
static int compare_numbers(const char **a, const char **b) {
    *a += strspn(*a, "0");
    *b += strspn(*b, "0");
    const size_t a_length = strspn(*a, "0123456789"), b_length = strspn(*b, "0123456789");
    const int order = a_length == b_length  ? memcmp(*a, *b, a_length)
                      : a_length < b_length ? -1
                                            : 1;
    *a += a_length;
    *b += b_length;
    return order;
}

static int compare_naturally(const void *first, const void *second) {
    const char *a = *(char *const *)first, *b = *(char *const *)second;
    int order = 0;
    while (order == 0 && (*a || *b)) {
        if (isdigit((unsigned char)*a) && isdigit((unsigned char)*b))
            order = compare_numbers(&a, &b);
        else
            order = (unsigned char)*a++ - (unsigned char)*b++;
    }
    return order != 0 ? order : strcmp(*(char *const *)first, *(char *const *)second);
}

static bool add_entry(Folder *folder, const char *parent, const char *name, Content content,
                      Error *error) {
    Buffer path = {0};
    const char *separator = parent[strlen(parent) - 1] == '/' ? "" : "/";
    if (!buffer_printf(&path, error, "%s%s%s", parent, separator, name)) {
        buffer_free(&path);
        return false;
    }
    // A dangling link stays in, to be reported. Opening a FIFO to sniff it would block.
    struct stat status;
    const char *text = (const char *)path.data;
    const bool special = stat(text, &status) == 0 && !S_ISREG(status.st_mode);
    const bool wanted = !special && folder_takes_file(text, content);
    const bool kept = wanted && buffer_append(&folder->paths, &path.data, sizeof(char *), error);
    if (!kept)
        buffer_free(&path);
    return kept == wanted;
}

bool folder_list(const char *path, Content content, Folder *folder, Error *error) {
    DIR *directory = opendir(path);
    if (!directory)
        return error_set(error, "%s", strerror(errno));
    bool ok = true;
    while (ok) {
        errno = 0;
        const struct dirent *entry = readdir(directory);
        if (!entry) {
            ok = errno == 0 || error_set(error, "%s", strerror(errno));
            break;
        }
        ok = entry->d_name[0] == '.' || add_entry(folder, path, entry->d_name, content, error);
    }
    closedir(directory);
    if (!ok)
        folder_free(folder);
    else if (folder_size(folder) == 0)
        return error_set(error, "no %s in this folder", folder_noun(content));
    else
        qsort(folder->paths.data, folder_size(folder), sizeof(char *), compare_naturally);
    return ok;
}

void folder_free(Folder *folder) {
    for (size_t i = 0; i < folder_size(folder); i++)
        free(folder_path(folder, i));
    buffer_free(&folder->paths);
}
