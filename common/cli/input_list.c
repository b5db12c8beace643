#include "common/cli/input_list.h"

#include "common/base/memory.h"
#include "common/base/path.h"
#include "common/io/table.h"

#include <string.h>

typedef struct {
    InputList *list;
    bool from_stdin;
} Reading;

static bool add_line(void *context, char *line, Error *error) {
    const Reading *reading = context;
    InputList *list = reading->list;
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
    if (count > 0 && list->path_count > 0 && list->holds_pairs != (count == 2))
        return error_set(error, "%s, where earlier lines have %s",
                         list->holds_pairs ? "one path" : "a pair",
                         list->holds_pairs ? "two with a tab between" : "one path");
    list->holds_pairs |= count == 2;
    list->path_count += count;
    return true;
}

static bool index_paths(InputList *list, Error *error) {
    if (list->path_count == 0)
        return error_set(error, "the list names no inputs");
    list->paths = memory_allocate(list->path_count, sizeof(char *), error);
    char *next = (char *)list->text.data;
    for (size_t i = 0; list->paths && i < list->path_count; i++, next += strlen(next) + 1)
        list->paths[i] = next;
    return list->paths != NULL;
}

bool input_list_read(const char *path, InputList *list, Error *error) {
    return (lines_read_file(path, add_line, &(Reading){list, path_is_dash(path)}, error) &&
            index_paths(list, error)) ||
           source_blame(path, error);
}
