#include "tools/eval/evaluation.h"

#include "common/cli/report.h"
#include "tools/eval/bounds.h"
#include "tools/eval/fields.h"
#include "tools/eval/matches.h"
#include "tools/eval/tracks.h"

#include <stdlib.h>

typedef struct {
    const Invocation *invocation;
    Kind kind; // KIND_FLOW for disparity too
    Rules rules;
    Comparer comparer;
    Scoreboard board; // started by the first item
} Evaluation;

static bool admit(void *context, Item *item, Error *error) {
    Evaluation *evaluation = context;
    Scoreboard *board = &evaluation->board;
    const bool is_disparity = evaluation->kind == KIND_FLOW && item->inputs[1]->image.channels != 2;
    const Kind kind = is_disparity ? KIND_DISPARITY : evaluation->kind;
    if (board->column_count == 0)
        scoreboard_start(board, kind, &evaluation->rules);
    return kind == board->kind ||
           error_set(error, "flow and disparity cannot share one table of scores");
}

static bool score(const Evaluation *evaluation, const Item *item, Tally *tally, Error *error) {
    if (evaluation->kind == KIND_FLOW) {
        Comparison comparison;
        const bool compared = comparison_make(&evaluation->comparer, item, &comparison, error);
        if (compared)
            *tally = fields_score(&comparison, &evaluation->rules);
        comparison_free(&comparison);
        return compared;
    }
    const Thresholds *thresholds = &evaluation->rules.thresholds;
    const NameParts parts = comparison_name_parts(item);
    const Packet *rows = &item->inputs[0]->packet;
    const InputFrame *truth = item->inputs[1];
    const Image *flow = evaluation->kind == KIND_TRACKS ? &truth->image : NULL;
    Image kept = {0};
    const bool scored =
        region_read(&evaluation->comparer.region, &parts, flow, &kept, error) &&
        (flow ? tracks_score(rows, flow, &kept, thresholds, tally, error)
              : matches_score(rows, &truth->packet, &kept, thresholds, tally, error));
    image_free(&kept);
    return scored;
}

static bool encode(const void *context, Item *item, Encoding *encoding, Error *error) {
    const Evaluation *evaluation = context;
    const NameParts parts = comparison_name_parts(item);
    Tally tally = {0};
    return score(evaluation, item, &tally, error) &&
           buffer_append(&item->records, &tally, sizeof tally, error) &&
           scoreboard_append_header(&evaluation->board, &encoding->header, error) &&
           scoreboard_append_row(&evaluation->board, &parts, &tally, &encoding->body, error);
}

// In the items' order, so that -j cannot change a sum.
static void add_up(void *context, const Item *item) {
    scoreboard_add(&((Evaluation *)context)->board, (const Tally *)item->records.data);
}

static bool conclude(void *context, Buffer *ending, Error *error) {
    const Evaluation *evaluation = context;
    return scoreboard_append_overall(&evaluation->board, evaluation->invocation, ending, error);
}

// The overall row ends a table of all items, and names the operands or the list.
static void attach(Evaluation *evaluation, Batch *batch) {
    const Invocation *invocation = &batch->invocation;
    const TemplateFields fields = batch->outputs[0].fields;
    batch->tool = evaluation;
    batch->worker.compute = admit;
    batch->encode = encode;
    batch->commit = add_up;
    batch->shows_paths = true;
    if (!template_is_fixed(fields) || fields.by_shard || invocation->shard_count > 1)
        return;
    batch->conclude = conclude;
    for (size_t i = 0; i < 2; i++)
        batch->parameters = hash_text(
            batch->parameters, invocation->list ? invocation->list : invocation->operands[i]);
}

// Where the only result shows no kind, its truth would be blamed for being of another. It is empty
// when the tool before it in a pipe has failed.
static bool check_only_result(const Batch *batch, Kind kind, Error *error) {
    const char *path = inputs_operand(batch->inputs, 0);
    Reader *file =
        batch->invocation.list || folder_exists(path) ? NULL : inputs_peek(batch->inputs, error);
    if (!file)
        return true;
    Source *source = reader_source(file);
    Table table = {0};
    const bool sound = (source_peek(source) != SOURCE_END ||
                        (source_check(source, error) && error_set(error, "the result is empty"))) &&
                       (kind != KIND_TRACKS ||
                        (table_peek(&table, source, error) && tracks_check_columns(&table, error)));
    table_free(&table);
    return sound || source_blame(path, error);
}

// A table holds many steps or pairs, so its file is matched with its truth frame by frame.
static bool arrange_inputs(Evaluation *evaluation, Batch *batch, Error *error) {
    const char *result = inputs_operand(batch->inputs, 0);
    FrameReader *readers = batch->layout.readers;
    evaluation->kind = kind_guess(batch->inputs);
    if (!check_only_result(batch, evaluation->kind, error))
        return false;
    if (evaluation->kind == KIND_FLOW)
        return pairs_arrange(batch, GROUP_LISTED, error);
    if (folder_exists(result) &&
        (batch->invocation.list || !folder_exists(inputs_operand(batch->inputs, 1))))
        return error_usage(error, "%s: a folder of tables needs a folder of truth", result);
    readers[0] = evaluation->kind == KIND_TRACKS ? TRACK_READER : MATCH_READER;
    readers[1] =
        evaluation->kind == KIND_TRACKS ? frame_reader_for(CONTENT_FLOW) : HOMOGRAPHY_READER;
    return pairs_arrange(batch, GROUP_ZIPPED, error);
}

static int evaluate(Evaluation *evaluation, Batch *batch) {
    const Scoreboard *board = &evaluation->board;
    Error error;
    if (!comparer_configure(&evaluation->comparer, batch, &error) ||
        !comparer_open(&evaluation->comparer, &error) || !arrange_inputs(evaluation, batch, &error))
        return report_failure(&error);
    const char *truth = inputs_operand(batch->inputs, 1);
    const int status = batch_run(batch);
    if (status == EXIT_FAILURE && evaluation->kind == KIND_FLOW && board->column_count == 0)
        comparer_suggest_scale(&evaluation->comparer, truth);
    if (status == EXIT_SUCCESS && board->items > 0 && board->total.samples == 0 &&
        board->kind != KIND_MATCHES)
        report_warning("nothing was scored: no %s has truth and is kept by the masks",
                       board->kind == KIND_TRACKS ? "point" : "pixel");
    return status;
}

static bool read_settings(const EvalSettings *settings, const Batch *batch, Rules *rules,
                          Bounds *bounds, Error *error) {
    const bool has_bounds = settings->fail_above.count + settings->fail_below.count > 0;
    return (thresholds_parse(settings->thresholds, &rules->thresholds, error) &&
            bounds_parse(&settings->fail_above, false, rules, bounds, error) &&
            bounds_parse(&settings->fail_below, true, rules, bounds, error) &&
            (!has_bounds || !batch_may_skip(batch) ||
             error_set(error, "--fail-above and --fail-below judge all items, which -s and -r may "
                              "not score"))) ||
           error_as(error, ERROR_USAGE);
}

int evaluation_run(Batch *batch, void *context) {
    const EvalSettings *settings = context;
    Evaluation evaluation = {
        .invocation = &batch->invocation,
        .rules = {.holes = settings->params.comparison.holes, .average = settings->params.average},
        .comparer.settings = &settings->params.comparison,
    };
    Bounds bounds = {0};
    Error error;
    attach(&evaluation, batch);
    int status = read_settings(settings, batch, &evaluation.rules, &bounds, &error)
                     ? evaluate(&evaluation, batch)
                     : report_failure(&error);
    if (status == EXIT_SUCCESS && !batch->invocation.dry_run)
        status = bounds_judge(&bounds, &evaluation.board);
    bounds_free(&bounds);
    comparer_close(&evaluation.comparer);
    return status;
}
