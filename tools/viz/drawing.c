#include "tools/viz/drawing.h"

#include "common/base/path.h"
#include "common/cli/option_value.h"
#include "common/cli/report.h"
#include "tools/viz/painter.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static int draw_frames(const Viz *viz, const Pipeline *pipeline) {
    Error error;
    const char *path = pipeline->side_inputs[0];
    if (pipeline->operand_count == 0) {
        report_error("%s: a table is drawn over its frames; name them after it: cv-viz %s %s",
                     source_name(path), path, viz->matches.rows.table ? "A B" : "FRAMES...");
        return EXIT_USAGE;
    }
    // A table may count anew with each sequence, and a skipped one's length is not seen here.
    if (viz->overlay && pipeline->operand_count > 1 && pipeline_may_skip(pipeline)) {
        report_error("with -s or -r, give a table's frames as one folder or stream");
        return EXIT_USAGE;
    }
    const int status = pipeline_run(pipeline);
    if (status != EXIT_SUCCESS || pipeline_may_skip(pipeline) || pipeline->selection.dry_run)
        return status;
    const bool whole = viz->matches.rows.table ? matches_check_end(&viz->matches, &error)
                                               : overlay_check_end(viz->overlay, &error);
    return whole ? status : report_exit(EXIT_FAILURE, &error);
}

static bool start_table(Viz *viz, Source *source, Pipeline *pipeline, Error *error) {
    const char *name = source_name(pipeline->side_inputs[0]);
    if (!table_start(&viz->table, source, error))
        return error_blame(error, name);
    if (!table_holds_matches(&viz->table)) {
        viz->overlay =
            overlay_create(&viz->table, name, (size_t)viz->settings.tail, &viz->palette, error);
        pipeline->tells_alone = viz->overlay && overlay_starts_late(viz->overlay);
        return viz->overlay != NULL;
    }
    pipeline->grouping = pipeline->operand_count == 2 ? GROUP_ZIPPED : GROUP_CONSECUTIVE;
    pipeline->any_sizes = true;
    return matches_start(&viz->matches, &viz->table, name, &viz->palette, error);
}

static int draw_table(Viz *viz, Source *source, Pipeline *pipeline) {
    Error error;
    pipeline->side_inputs[0] = *pipeline->operands++;
    pipeline->operand_count--;
    pipeline->content = pipeline->partner_content = CONTENT_COLOUR;
    const int status = start_table(viz, source, pipeline, &error)
                           ? draw_frames(viz, pipeline)
                           : report_exit(EXIT_FAILURE, &error);
    overlay_destroy(viz->overlay);
    table_free(&viz->table);
    return status;
}

static bool is_named_table(const char *path) {
    return format_from_path(path) == FORMAT_TSV;
}

static bool check_operands(const Pipeline *pipeline, Error *error) {
    if (pipeline_reads_terminal(pipeline))
        return error_set(error, "nothing to draw: name a file or pipe one in (-h shows examples)");
    for (size_t i = 1; i < pipeline->operand_count; i++) {
        if (is_named_table(pipeline->operands[i]))
            return error_set(error, "%s: one table comes first, and then its frames",
                             pipeline->operands[i]);
    }
    return pipeline_check_stdin(pipeline, error);
}

static int draw_fields(const Viz *viz, const Pipeline *pipeline) {
    if (!isnan(viz->scaler.given.most) || !pipeline_may_skip(pipeline))
        return pipeline_run(pipeline);
    reader_close(pipeline->opened);
    report_error("-s and -r may skip the field that sets the scale, so give --max; -v shows what a "
                 "plain run takes");
    return EXIT_USAGE;
}

// The first bytes of the first operand tell a table from a field.
static int draw(Viz *viz, Pipeline *pipeline) {
    Error error;
    const char *path = pipeline->operands[0];
    if (folder_exists(path))
        return draw_fields(viz, pipeline);
    Reader *reader = reader_open(path, &error);
    if (!reader && is_named_table(path)) {
        error_prefix(&error, path);
        return report_exit(EXIT_FAILURE, &error);
    }
    // An empty pipe before other operands is a table whose maker has failed.
    const bool may_be_table =
        is_named_table(path) || (path_is_dash(path) && pipeline->operand_count > 1);
    if (reader && (reader_holds_text(reader) ||
                   (may_be_table && source_peek(reader_source(reader)) == SOURCE_END))) {
        const int status = draw_table(viz, reader_source(reader), pipeline);
        reader_close(reader);
        return status;
    }
    pipeline->opened = reader;
    return draw_fields(viz, pipeline);
}

static int draw_errors(Viz *viz, const Invocation *invocation, Pipeline *pipeline) {
    Comparer *comparer = &viz->comparer;
    Pairs pairs = {0};
    Error error;
    comparer->settings = &viz->settings.comparison;
    if (!pairs_check_usage(invocation, &error) ||
        !comparer_declare_inputs(comparer, pipeline, &error))
        return report_exit(EXIT_USAGE, &error);
    const bool ready = comparer_open(comparer, &error) &&
                       pairs_find(invocation, list_rasters, list_rasters, &pairs, &error);
    if (ready)
        comparer_plan(comparer, &pairs, pipeline);
    const int status = ready ? pipeline_run(pipeline) : report_exit(EXIT_FAILURE, &error);
    pairs_free(&pairs);
    comparer_close(comparer);
    return status;
}

static bool check_mode(const Viz *viz, const Invocation *invocation, Error *error) {
    if (viz->settings.error)
        return (isnan(viz->scaler.given.most) && isnan(viz->scaler.given.least)) ||
               error_set(error, "--error has a fixed scale, and takes no --max or --min");
    if (invocation->listed_pairs)
        return error_set(error,
                         "%s: lists pairs, which go with --error; else give one path on each line",
                         source_name(invocation->list));
    const ComparisonSettings unset = {0};
    for (const Option *option = COMPARISON_OPTIONS; option->name; option++)
        if (strcmp(option_value_text(option, &viz->settings).text,
                   option_value_text(option, &unset).text) != 0)
            return error_set(error, "--%s goes with --error", option->name);
    return true;
}

int drawing_run(const VizSettings *settings, const Invocation *invocation) {
    const char *word = invocation->format_word;
    Viz viz = {.settings = *settings, .grey = word && strcasecmp(word, "pgm") == 0};
    Pipeline pipeline = pipeline_for(invocation);
    Error error;
    if (!scaler_start(&viz.scaler, settings->least, settings->most, &error) ||
        !check_mode(&viz, invocation, &error) || !check_operands(&pipeline, &error))
        return report_exit(EXIT_USAGE, &error);
    pipeline.content = CONTENT_FIELD;
    painter_attach(&viz, &pipeline);
    return settings->error ? draw_errors(&viz, invocation, &pipeline) : draw(&viz, &pipeline);
}
