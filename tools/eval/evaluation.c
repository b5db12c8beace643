#include "tools/eval/evaluation.h"

#include "common/base/memory.h"
#include "common/cli/report.h"
#include "tools/eval/bounds.h"
#include "tools/eval/kind.h"

#include <stdlib.h>
#include <string.h>

static int fail(int status, const Error *error) {
    return report_exit(memory_is_the_cause(error) ? EXIT_FAILURE : status, error);
}

static bool names_one_output(const char *pattern) {
    for (const char *at = pattern; at && (at = strchr(at, '%')); at += 2)
        if (at[1] != '%')
            return false;
    return true;
}

static bool check_table_usage(const Evaluation *evaluation, Error *error) {
    const Invocation *invocation = evaluation->invocation;
    const Selection *selection = &invocation->selection;
    if (selection->shard_count > 1 || selection->resume || selection->dry_run)
        return error_set(error,
                         "tracks and matches are scored in one pass, without -s, -r or --dry-run");
    if (!invocation->list && folder_exists(invocation->operands[0]) &&
        !folder_exists(invocation->operands[1]))
        return error_set(error, "%s: a folder of tables needs a folder of truth",
                         invocation->operands[0]);
    if (invocation->output && folder_exists(invocation->output))
        return error_set(error, "%s is a folder; name a file", invocation->output);
    return evaluation->concludes ||
           error_set(error,
                     "tracks and matches are scored into one table, so -o takes no template");
}

// As when the tool before it in a pipe has failed. Its truth would be blamed for being no field.
static bool check_not_empty(const Pipeline *pipeline, Error *error) {
    Source *source = pipeline->opened ? reader_source(pipeline->opened) : NULL;
    if (!source || source_peek(source) != SOURCE_END)
        return true;
    if (source_check(source, error))
        error_format(error, "the result is empty");
    return source_blame(pipeline->operands[0], error);
}

// Returns the exit status.
static int evaluate(Evaluation *evaluation, Pipeline *pipeline) {
    const Kind kind = kind_guess(evaluation->invocation, &pipeline->opened);
    Error error;
    const bool usable = kind == KIND_FLOW || check_table_usage(evaluation, &error);
    if (!usable || !check_not_empty(pipeline, &error) ||
        !comparer_open(&evaluation->comparer, &error) ||
        !pairs_find(evaluation->invocation, kind == KIND_FLOW ? list_rasters : list_tables,
                    kind == KIND_MATCHES ? list_homographies : list_rasters, &evaluation->pairs,
                    &error)) {
        reader_close(pipeline->opened);
        return fail(usable ? EXIT_FAILURE : EXIT_USAGE, &error);
    }
    const int status =
        (kind == KIND_FLOW ? evaluate_fields : evaluate_tables)(evaluation, pipeline);
    const Scoreboard *board = &evaluation->board;
    if (status == EXIT_SUCCESS && board->items > 0 && board->total.samples == 0 &&
        board->kind != KIND_MATCHES)
        report_warning("nothing was scored: no %s has truth and is kept by the masks",
                       board->kind == KIND_TRACKS ? "point" : "pixel");
    return status;
}

static bool check_bounds_usage(const EvalSettings *settings, const Selection *selection,
                               Error *error) {
    return settings->fail_above.count + settings->fail_below.count == 0 ||
           (selection->shard_count <= 1 && !selection->resume) ||
           error_set(
               error,
               "--fail-above and --fail-below judge all items, which -s and -r may not score");
}

int evaluation_run(const EvalSettings *settings, const Invocation *invocation) {
    const Selection *selection = &invocation->selection;
    Evaluation evaluation = {
        .invocation = invocation,
        .rules = {.holes = settings->params.comparison.holes, .average = settings->params.average},
        .comparer.settings = &settings->params.comparison,
        .concludes = names_one_output(invocation->output) && selection->shard_count <= 1 &&
                     !selection->dry_run,
    };
    Pipeline pipeline = pipeline_for(invocation);
    Bounds bounds = {0};
    Error error;
    const bool usable =
        pairs_check_usage(invocation, &error) &&
        thresholds_parse(settings->thresholds, &evaluation.rules.thresholds, &error) &&
        bounds_parse(&settings->fail_above, false, &evaluation.rules, &bounds, &error) &&
        bounds_parse(&settings->fail_below, true, &evaluation.rules, &bounds, &error) &&
        check_bounds_usage(settings, selection, &error) &&
        comparer_declare_inputs(&evaluation.comparer, &pipeline, &error);
    int status = usable ? evaluate(&evaluation, &pipeline) : fail(EXIT_USAGE, &error);
    if (status == EXIT_SUCCESS && !selection->dry_run)
        status = bounds_judge(&bounds, &evaluation.board);
    bounds_free(&bounds);
    pairs_free(&evaluation.pairs);
    comparer_close(&evaluation.comparer);
    return status;
}
