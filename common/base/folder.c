#include "common/base/folder.h"

#include "common/base/path.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

bool folder_exists(const char *path) {
    struct stat status;
    return !path_is_dash(path) && stat(path, &status) == 0 && S_ISDIR(status.st_mode);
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

int folder_compare_names(const char *a, const char *b) {
    int order = 0;
    while (order == 0 && (*a || *b)) {
        if (isdigit((unsigned char)*a) && isdigit((unsigned char)*b))
            order = compare_numbers(&a, &b);
        else
            order = (unsigned char)*a++ - (unsigned char)*b++;
    }
    return order;
}

static int compare_entries(const void *first, const void *second) {
    const char *a = *(char *const *)first, *b = *(char *const *)second;
    const int order = folder_compare_names(a, b);
    return order != 0 ? order : strcmp(a, b);
}

static bool join(const char *parent, const char *name, char path[PATH_MAX]) {
    const char *separator = parent[strlen(parent) - 1] == '/' ? "" : "/";
    return snprintf(path, PATH_MAX, "%s%s%s", parent, separator, name) < PATH_MAX;
}

const char *folder_path(const Folder *folder, size_t index, char room[PATH_MAX]) {
    join(folder->path, folder->names[index], room);
    return room;
}

static bool add_entry(Folder *folder, const struct dirent *entry, FileFilter takes, Error *error) {
    char path[PATH_MAX];
    if (!join(folder->path, entry->d_name, path))
        return error_set(error, "%s", strerror(ENAMETOOLONG));
    // A dangling link stays in, to be reported. Opening a FIFO to sniff it would block.
    struct stat status;
    const bool special =
        entry->d_type != DT_REG && stat(path, &status) == 0 && !S_ISREG(status.st_mode);
    if (special || !takes(path))
        return true;
    folder->count++;
    folder->has_links |= entry->d_type != DT_REG;
    return buffer_append(&folder->text, entry->d_name, strlen(entry->d_name) + 1, error);
}

static bool sort_names(Folder *folder, Error *error) {
    folder->names = buffer_index_texts(&folder->text, folder->count, error);
    if (folder->names)
        qsort(folder->names, folder->count, sizeof(char *), compare_entries);
    return folder->names != NULL;
}

bool folder_list(const char *path, FileFilter takes, const char *noun, Folder *folder,
                 Error *error) {
    *folder = (Folder){.path = path};
    DIR *directory = opendir(path);
    if (!directory)
        return error_of_system(error, NULL);
    bool ok = true;
    while (ok) {
        errno = 0;
        const struct dirent *entry = readdir(directory);
        if (!entry) {
            ok = errno == 0 || error_of_system(error, NULL);
            break;
        }
        ok = entry->d_name[0] == '.' || add_entry(folder, entry, takes, error);
    }
    closedir(directory);
    ok = ok && (folder->count > 0 ? sort_names(folder, error)
                                  : error_set(error, "no %s in this folder", noun));
    if (!ok)
        folder_free(folder);
    return ok;
}

void folder_free(Folder *folder) {
    buffer_free(&folder->text);
    free(folder->names);
    *folder = (Folder){0};
}
