#include "common/io/path_list.h"

#include "common/base/path.h"
#include "common/io/table.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    PathList *list;
    bool from_stdin;
} Reading;

static bool add_line(void *context, char *line, Error *error) {
    const Reading *reading = context;
    PathList *list = reading->list;
    size_t count = 0;
    if (line[strspn(line, " \t")] == '#')
        return true;
    for (char *cell; (cell = strsep(&line, "\t"));) {
        const char *path = table_unwrap_cell(cell);
        if (reading->from_stdin && path_is_dash(path))
            return error_set(error, "stdin (-) is taken by this list");
        if (*path && !buffer_append(&list->text, path, strlen(path) + 1, error))
            return false;
        count += *path != '\0';
    }
    if (count > 2)
        return error_set(error, "%zu paths, where one or a pair is expected", count);
    if (count > 0 && list->count > 0 && list->holds_pairs != (count == 2))
        return error_set(error, "%s, where earlier lines have %s",
                         list->holds_pairs ? "one path" : "a pair",
                         list->holds_pairs ? "two with a tab between" : "one path");
    list->holds_pairs |= count == 2;
    list->count += count;
    return true;
}

static bool index_paths(PathList *list, Error *error) {
    if (list->count == 0)
        return error_set(error, "the list names no inputs");
    list->paths = buffer_index_texts(&list->text, list->count, error);
    return list->paths != NULL;
}

bool path_list_read(const char *path, PathList *list, Error *error) {
    return (lines_read_file(path, add_line, &(Reading){list, path_is_dash(path)}, error) &&
            index_paths(list, error)) ||
           source_blame(path, error);
}

void path_list_free(PathList *list) {
    buffer_free(&list->text);
    free(list->paths);
}
