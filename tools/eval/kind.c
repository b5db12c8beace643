#include "tools/eval/kind.h"

#include "common/io/text/keypoints.h"
#include "common/io/text/table_rows.h"

static bool tell_field(void *kind, Reader *file) {
    *(Kind *)kind = reader_holds_text(file) ? KIND_TRACKS : KIND_FLOW;
    return source_peek(reader_source(file)) != SOURCE_END && *(Kind *)kind == KIND_FLOW;
}

// Text that is no table leaves the choice to a later file.
static bool tell_any(void *kind, Reader *file) {
    if (tell_field(kind, file))
        return true;
    Table table = {0};
    Error ignored;
    const bool told = table_peek(&table, reader_source(file), &ignored) && table.column_count > 1;
    if (told && table_holds_matches(&table))
        *(Kind *)kind = KIND_MATCHES;
    table_free(&table);
    return told;
}

// A folder of fields may hold their table of scores too.
Kind kind_guess(Inputs *inputs) {
    Kind kind = KIND_FLOW;
    if (!folder_exists(inputs_operand(inputs, 0)) ||
        !inputs_probe(inputs, 2, format_is_raster_file, tell_field, &kind))
        inputs_probe(inputs, 2, keypoints_is_table_file, tell_any, &kind);
    return kind;
}
