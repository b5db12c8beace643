#include "tools/viz/drawing.h"

#include "common/base/path.h"
#include "common/cli/report.h"
#include "tools/viz/painter.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

// Telling that a pipe holds one picture waits for its end, so it is asked only where it matters.
static bool start_overlay(Viz *viz, Batch *batch, const char *name, Error *error) {
    const size_t count = inputs_operand_count(batch->inputs);
    viz->overlay =
        overlay_create(&viz->table, name, (size_t)viz->settings.tail, &viz->palette, error);
    if (!viz->overlay)
        return false;
    // A table may count anew with each sequence, and a skipped one's length is not seen here.
    if (count > 1 && batch_may_skip(batch))
        return error_usage(error, "with -s or -r, give a table's frames as one folder or stream");
    if (count != 1 || !overlay_starts_late(viz->overlay))
        return true;
    if (!inputs_count(batch->inputs, &batch->layout, error))
        return false;
    if (!inputs_has_frame(batch->inputs, 0, 1)) {
        overlay_expect_one_picture(viz->overlay);
        batch->parameters = hash_number(batch->parameters, 1);
    }
    return true;
}

static bool start_table(Viz *viz, Source *source, const char *path, Batch *batch, Error *error) {
    const char *name = source_name(path);
    const size_t count = inputs_operand_count(batch->inputs);
    if (!table_start(&viz->table, source, error))
        return error_blame(error, name);
    const bool holds_matches = table_holds_matches(&viz->table);
    if (holds_matches) {
        batch->layout.grouping = count == 2 ? GROUP_ZIPPED : GROUP_CONSECUTIVE;
        batch->any_sizes = true;
    }
    return (holds_matches ? matches_start(&viz->matches, &viz->table, name, &viz->palette, error)
                          : start_overlay(viz, batch, name, error)) &&
           (count > 0 ||
            error_usage(error,
                        "%s: a table is drawn over its frames; name them after it: cv-viz %s %s",
                        name, path, holds_matches ? "A B" : "FRAMES..."));
}

static int draw_table(Viz *viz, Batch *batch) {
    const char *path = inputs_operand(batch->inputs, 0);
    Reader *file = inputs_shift(batch->inputs);
    Error error;
    batch_add_side_input(batch, path);
    batch_set_content(batch, CONTENT_COLOUR);
    batch->shows_numbers = true;
    int status = start_table(viz, reader_source(file), path, batch, &error)
                     ? batch_run(batch)
                     : report_failure(&error);
    if (status == EXIT_SUCCESS && !batch_may_skip(batch) && !batch->invocation.dry_run &&
        !(viz->overlay ? overlay_check_end(viz->overlay, &error)
                       : matches_check_end(&viz->matches, &error)))
        status = report_failure(&error);
    overlay_destroy(viz->overlay);
    table_free(&viz->table);
    reader_close(file);
    return status;
}

static bool is_named_table(const char *path) {
    return format_from_path(path) == FORMAT_TSV;
}

// The first bytes of the first operand tell a table from a field. An empty pipe before other
// operands is a table whose maker has failed.
static int draw(Viz *viz, Batch *batch) {
    const char *path = inputs_operand(batch->inputs, 0);
    Error error;
    Reader *file = folder_exists(path) ? NULL : inputs_peek(batch->inputs, &error);
    const bool may_be_table =
        is_named_table(path) || (path_is_dash(path) && inputs_operand_count(batch->inputs) > 1);
    if (file && (reader_holds_text(file) ||
                 (may_be_table && source_peek(reader_source(file)) == SOURCE_END)))
        return draw_table(viz, batch);
    if (!file && may_be_table && !folder_exists(path)) {
        error_prefix(&error, path);
        return report_failure(&error);
    }
    if (!isnan(viz->scaler.given.most) || !batch_may_skip(batch))
        return batch_run(batch);
    report_error("-s and -r may skip the field that sets the scale, so give --max; -v shows what a "
                 "plain run takes");
    return EXIT_USAGE;
}

static int draw_errors(Viz *viz, Batch *batch) {
    Comparer *comparer = &viz->comparer;
    Error error;
    comparer->settings = &viz->settings.comparison;
    const bool ready = comparer_configure(comparer, batch, &error) &&
                       comparer_open(comparer, &error) &&
                       pairs_arrange(batch, GROUP_LISTED, &error);
    const int status = ready ? batch_run(batch) : report_failure(&error);
    comparer_close(comparer);
    return status;
}

static bool check_usage(const Viz *viz, const Batch *batch, Error *error) {
    for (size_t i = 1; i < inputs_operand_count(batch->inputs); i++)
        if (is_named_table(inputs_operand(batch->inputs, i)))
            return error_set(error, "%s: one table comes first, and then its frames",
                             inputs_operand(batch->inputs, i));
    if (viz->settings.error)
        return (isnan(viz->scaler.given.most) && isnan(viz->scaler.given.least)) ||
               error_set(error, "--error has a fixed scale, and takes no --max or --min");
    if (inputs_are_listed_pairs(batch->inputs))
        return error_set(error,
                         "%s: lists pairs, which go with --error; else give one path on each line",
                         source_name(batch->invocation.list));
    const ComparisonSettings unset = {0};
    for (const Option *option = COMPARISON_OPTIONS; option->name; option++)
        if (strcmp(option_text(option, &viz->settings).text, option_text(option, &unset).text) != 0)
            return error_set(error, "--%s goes with --error", option->name);
    return true;
}

int drawing_run(Batch *batch, void *context) {
    const VizSettings *settings = context;
    const char *word = batch->invocation.format_word;
    Viz viz = {.settings = *settings, .grey = word && strcasecmp(word, "pgm") == 0};
    Error error;
    if (!scaler_start(&viz.scaler, settings->least, settings->most, &error) ||
        !check_usage(&viz, batch, &error) || !batch_check_stdin(batch, &error)) {
        error_as(&error, ERROR_USAGE);
        return report_failure(&error);
    }
    batch->parameters = hash_number(batch->parameters, viz.grey);
    batch_set_content(batch, CONTENT_FIELD);
    painter_attach(&viz, batch);
    return settings->error ? draw_errors(&viz, batch) : draw(&viz, batch);
}
