// Scores flow, disparity, tracks and matches against their truth.
#include "common/base/memory.h"
#include "common/cli/report.h"
#include "common/io/match_rows.h"
#include "tools/eval/bounds.h"
#include "tools/eval/evaluation.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    ComparisonSettings comparison;
    Average average;
} Params;

typedef struct {
    Params params;
    const char *thresholds;
    Texts fail_above, fail_below;
} Settings;

#define SETTING(member) .offset = offsetof(Settings, member)

static const char *const AVERAGES[] = {"pooled", "items", "mixed", NULL};
static const Format FORMATS[] = {FORMAT_TSV, FORMAT_UNKNOWN};

static const Option OPTIONS[] = {
    {"thresholds", 0, OPTION_TEXT, SETTING(thresholds), .value = "N,...",
     .help = "the errors, in pixels, that get a column each"},
    {"average", 0, OPTION_CHOICE, SETTING(params.average), .value = "RULE", .choices = AVERAGES,
     .help = "the overall row pools all pixels, or is the mean of the items; mixed pools the "
             "shares, and takes that mean of the mean errors"},
    {"fail-above", 0, OPTION_TEXTS, SETTING(fail_above), .value = "NAME=VALUE",
     .help = "exit with 1 if this overall score is higher; repeat it, or give several with commas"},
    {"fail-below", 0, OPTION_TEXTS, SETTING(fail_below), .value = "NAME=VALUE",
     .help = "likewise for density, counts and shares of right results"},
    {0},
};

static const Preset PRESETS[] = {
    {"default", "holes are wrong, and all pixels are pooled, as for Sintel",
     &(const Params){{.holes = HOLES_WRONG}, AVERAGE_POOLED}},
    {"kitti2012", "holes are filled, and the items averaged",
     &(const Params){{.holes = HOLES_FILL}, AVERAGE_ITEMS}},
    {"kitti2015", "holes are filled, and the outliers pooled",
     &(const Params){{.holes = HOLES_FILL}, AVERAGE_MIXED}},
    {"middlebury", "holes count apart, small results are enlarged, and the items averaged",
     &(const Params){{.mask_keeps = KEEP_WHITE,
                      .holes = HOLES_APART,
                      .enlarge = true,
                      .max_disparity = IMAGE_MAX_SIDE},
                     AVERAGE_ITEMS}},
    {0},
};

static const Command COMMAND = {
    .name = "cv-eval",
    .operands = "RESULT TRUTH",
    .summary =
        "Scores results against their truth: a row for each item, and an overall row if all\n"
        "were scored. RESULT and TRUTH are files, streams, or folders whose files pair by name.\n"
        "Errors are in pixels or degrees, and shares in percent.\n"
        "  flow                      pixels density epe angular_error fl_all badN\n"
        "  disparity                 pixels density mean_error d1_all badN\n"
        "  tracks, against flow      points density epe rightN precisionN\n"
        "  matches, against a 3x3    matches correctN precisionN",
    .examples = "cv-farneback a.png b.png | cv-eval - truth.flo\n"
                "cv-eval -p kitti2015 disparity/ training/disp_occ_0/ --fail-above d1_all=6\n"
                "cv-eval -p middlebury -c calib.txt -m mask0nocc.png result.pfm disp0GT.pfm\n"
                "cv-eval --truth-scale 4 teddy.pfm disp2.png\n"
                "cv-lk frames/ | cv-eval - flow/\n"
                "cv-match 1.tsv 2.tsv | cv-eval - H1to2p --fail-below precision3=80",
    .options = OPTIONS,
    .more_options = COMPARISON_OPTIONS,
    .presets = PRESETS,
    .params_size = sizeof(Params),
    .formats = FORMATS,
    .least_operands = 2,
    .most_operands = 2,
    .takes_pairs = true,
};

static int fail(int status, const Error *error) {
    report_error("%s", error->text);
    return memory_is_the_cause(error) ? EXIT_FAILURE : status;
}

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

// Fields, unless the results are tables. A lone result is left open, as it may be a pipe.
static Kind guess_kind(const Invocation *invocation, Reader **opened) {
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
    const Kind kind = guess_kind(evaluation->invocation, &pipeline->opened);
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

static bool check_bounds_usage(const Settings *settings, const Selection *selection, Error *error) {
    return settings->fail_above.count + settings->fail_below.count == 0 ||
           (selection->shard_count <= 1 && !selection->resume) ||
           error_set(
               error,
               "--fail-above and --fail-below judge all items, which -s and -r may not score");
}

static int run(const Settings *settings, const Invocation *invocation) {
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

int main(int argc, char **argv) {
    Settings settings = {.thresholds = "0.5,1,2,3,4,5"};
    Invocation invocation;
    int status = EXIT_FAILURE;
    return options_parse(&COMMAND, argc, argv, &settings, &invocation, &status)
               ? run(&settings, &invocation)
               : status;
}
