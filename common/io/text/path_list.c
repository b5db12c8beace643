#include "common/io/text/path_list.h"

#include "common/io/text/delimited.h"
#include "common/io/text/lines.h"

#include <stdlib.h>
#include <string.h>

static bool add_paths(PathList *list, const Row *row, bool from_stdin, Error *error) {
    for (size_t i = 0; i < row->count; i++) {
        const char *path = row->cells[i];
        if (from_stdin && path_is_dash(path))
            return error_set(error, "stdin (-) is taken by this list");
        if (*path && !buffer_append(&list->text, path, strlen(path) + 1, error))
            return false;
    }
    if (row->filled > 2)
        return error_set(error, "%zu paths, where one or a pair is expected", row->filled);
    if (row->filled > 0 && list->count > 0 && list->holds_pairs != (row->filled == 2))
        return error_set(error, "%s, where earlier lines have %s",
                         list->holds_pairs ? "one path" : "a pair",
                         list->holds_pairs ? "two with a tab between" : "one path");
    list->holds_pairs |= row->filled == 2;
    list->count += row->filled;
    return true;
}

bool path_list_read(const char *path, PathList *list, Error *error) {
    Source source;
    if (!source_open(&source, path, error))
        return source_blame(path, error);
    Lines lines = {.source = &source, .limit = TEXT_LIMIT_LIST};
    Row row = {0};
    bool sound = true;
    for (char *line = NULL; sound && (sound = lines_next(&lines, &line, error)) && line;)
        if (line[strspn(line, " \t")] != '#')
            sound = (row_split(&row, line, '\t', false, error) &&
                     add_paths(list, &row, source.is_stdin, error)) ||
                    lines_blame(&lines, error);
    buffer_free(&row.text);
    lines_free(&lines);
    source_close(&source);
    if (sound && (list->count > 0 || error_set(error, "the list names no inputs")))
        list->paths = buffer_index_texts(&list->text, list->count, error);
    return list->paths || source_blame(path, error);
}

void path_list_free(PathList *list) {
    buffer_free(&list->text);
    free(list->paths);
}
