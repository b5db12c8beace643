#include "tools/eval/kind.h"

#include "common/io/match_rows.h"
#include "tools/eval/paths.h"

#include <sys/stat.h>

// The kind of a file on disk, with KIND_FLOW for any field. False if it cannot be told.
static bool peek_kind(const char *path, Kind *kind) {
    struct stat status;
    Error ignored;
    Reader *reader = stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0
                         ? reader_open(path, &ignored)
                         : NULL;
    if (!reader)
        return false;
    Table table = {0};
    const bool is_text = reader_holds_text(reader);
    const bool told = !is_text || (table_start(&table, reader_source(reader), &ignored) &&
                                   table.column_count > 1);
    if (told)
        *kind = !is_text ? KIND_FLOW : table_holds_matches(&table) ? KIND_MATCHES : KIND_TRACKS;
    table_free(&table);
    reader_close(reader);
    return told;
}

static Kind peek_first_kind(char *const *paths, size_t count, size_t stride) {
    Kind kind = KIND_FLOW;
    for (size_t i = 0; i < count && !peek_kind(paths[i], &kind);)
        i += stride;
    return kind;
}

Kind kind_guess(const Invocation *invocation, Reader **opened) {
    const char *path = invocation->operands[0];
    Error ignored;
    if (invocation->list)
        return peek_first_kind(invocation->operands, invocation->operand_count, 2);
    if (!folder_exists(path)) {
        *opened = reader_open(path, &ignored);
        return *opened && reader_holds_text(*opened) ? KIND_TRACKS : KIND_FLOW;
    }
    Paths files = {0};
    const bool holds_tables =
        !list_rasters(path, &files, &ignored) && list_tables(path, &files, &ignored);
    const Kind kind =
        holds_tables ? peek_first_kind(paths_array(&files), paths_count(&files), 1) : KIND_FLOW;
    paths_free(&files);
    return kind;
}
