#include "tools/eval/paths.h"

#include "common/base/memory.h"
#include "common/base/path.h"
#include "common/cli/naming.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

bool paths_add(Paths *paths, const char *path, Error *error) {
    char *copy = memory_copy_text(path, error);
    if (copy && buffer_append(&paths->pointers, &copy, sizeof copy, error))
        return true;
    free(copy);
    return false;
}

void paths_free(Paths *paths) {
    for (size_t i = 0; i < paths_count(paths); i++)
        free(paths_array(paths)[i]);
    buffer_free(&paths->pointers);
    free(paths->by_stem);
    paths->by_stem = NULL;
}

static bool add_folder(const char *path, Content content, Paths *paths, Error *error) {
    Folder folder = {0};
    char room[PATH_MAX];
    bool ok = folder_list(path, content, &folder, error);
    for (size_t i = 0; ok && i < folder_size(&folder); i++)
        ok = paths_add(paths, folder_path(&folder, i, room), error);
    folder_free(&folder);
    return ok || error_blame(error, path);
}

bool list_rasters(const char *folder, Paths *paths, Error *error) {
    return add_folder(folder, CONTENT_FIELD, paths, error);
}

bool list_tables(const char *folder, Paths *paths, Error *error) {
    return add_folder(folder, CONTENT_KEYPOINTS, paths, error);
}

// Not told by its content, so that a damaged matrix is reported instead of skipped.
static bool is_homography_file(const char *path, const char *name) {
    struct stat status;
    return *name != '.' && strncasecmp(name, "README", strlen("README")) != 0 &&
           (stat(path, &status) != 0 || S_ISREG(status.st_mode)) && !format_is_raster_file(path) &&
           !folder_takes_file(path, CONTENT_KEYPOINTS);
}

bool list_homographies(const char *folder, Paths *paths, Error *error) {
    const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, NULL, versionsort);
    bool ok = count >= 0 || error_set(error, "%s: %s", folder, strerror(errno));
    Buffer path = {0};
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        path.size = 0;
        ok = ok && buffer_printf(&path, error, "%s%s%s", folder, slash, name) &&
             (!is_homography_file((const char *)path.data, name) ||
              paths_add(paths, (const char *)path.data, error));
        free(entries[i]);
    }
    free(entries);
    buffer_free(&path);
    return ok && (paths_count(paths) > 0 ||
                  error_set(error, "%s: no homographies in this folder", folder));
}

static int compare_stems(const void *first, const void *second) {
    const char *a = path_file_name(*(char *const *)first);
    const char *b = path_file_name(*(char *const *)second);
    const int length = path_stem_length(a), excess = length - path_stem_length(b);
    return excess != 0 ? excess : memcmp(a, b, (size_t)length);
}

bool paths_index(Paths *paths, Error *error) {
    paths->by_stem = memory_allocate(paths_count(paths), sizeof(char *), error);
    if (!paths->by_stem)
        return false;
    memcpy(paths->by_stem, paths_array(paths), paths->pointers.size);
    qsort(paths->by_stem, paths_count(paths), sizeof(char *), compare_stems);
    return true;
}

bool paths_find(const Paths *paths, const char *path, const char **found, Error *error) {
    const size_t count = paths_count(paths);
    char **match = bsearch(&path, paths->by_stem, count, sizeof(char *), compare_stems);
    *found = match ? *match : NULL;
    if (!match)
        return true;
    while (match > paths->by_stem && compare_stems(match - 1, match) == 0)
        match--;
    return match + 1 == paths->by_stem + count || compare_stems(match, match + 1) != 0 ||
           error_set(error, "%s and %s have one name, and files are paired by name", match[0],
                     match[1]);
}
