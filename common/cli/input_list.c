#include "common/cli/input_list.h"

#include "common/base/memory.h"
#include "common/io/reader.h"
#include "common/io/table.h"

#include <string.h>

static bool add_line(InputList *list, char *line, size_t number, bool from_stdin, Error *error) {
    size_t count = 0;
    if (line[strspn(line, " \t")] == '#')
        return true;
    for (char *cell; (cell = strsep(&line, "\t"));) {
        const char *path = table_unwrap_cell(cell);
        if (from_stdin && strcmp(path, "-") == 0)
            return error_set(error, "line %zu: stdin (-) is taken by this list", number);
        if (*path && !buffer_append(&list->text, path, strlen(path) + 1, error))
            return false;
        count += *path != '\0';
    }
    if (count > 2)
        return error_set(error, "line %zu: %zu paths, where one or a pair is expected", number,
                         count);
    if (count > 0 && list->path_count > 0 && list->holds_pairs != (count == 2))
        return error_set(error, "line %zu: %s, where earlier lines have %s", number,
                         list->holds_pairs ? "one path" : "a pair",
                         list->holds_pairs ? "two with a tab between" : "one path");
    list->holds_pairs |= count == 2;
    list->path_count += count;
    return true;
}

static bool read_lines(Lines *lines, InputList *list, Error *error) {
    for (char *line; lines_next(lines, &line, error);) {
        if (!line)
            return list->path_count > 0 || error_set(error, "the list names no inputs");
        if (!add_line(list, line, lines->number, lines->source->is_stdin, error))
            break;
    }
    return false;
}

static bool index_paths(InputList *list, Error *error) {
    list->paths = memory_allocate(list->path_count, sizeof(char *), error);
    char *next = (char *)list->text.data;
    for (size_t i = 0; list->paths && i < list->path_count; i++, next += strlen(next) + 1)
        list->paths[i] = next;
    return list->paths != NULL;
}

bool input_list_read(const char *path, InputList *list, Error *error) {
    Reader *file = reader_open(path, error);
    Lines lines = {.source = file ? reader_source(file) : NULL};
    const bool done = file && read_lines(&lines, list, error) && index_paths(list, error);
    lines_free(&lines);
    reader_close(file);
    if (!done)
        error_prefix(error, source_name(path));
    return done;
}
