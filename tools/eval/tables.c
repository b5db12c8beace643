// Scores tracks and matches. The pipeline reads neither these tables nor homographies, and they
// are small, so one thread goes through them.
#include "common/cli/input_guard.h"
#include "common/cli/output_file.h"
#include "common/cli/report.h"
#include "tools/eval/evaluation.h"
#include "tools/eval/matches.h"
#include "tools/eval/tracks.h"

#include <stdlib.h>

typedef struct {
    Evaluation *evaluation;
    const char *output;
    OutputFile file;
    int ending; // the exit status of a failure that ends the run
    size_t items;

    // Of the current table
    const char *path;
    Tracks tracks;
    MatchRows matches;
} Walk;

static bool end_run(Walk *walk, Error *error) {
    walk->ending = EXIT_FAILURE;
    return error_blame(error, output_name(walk->output));
}

// Without a `tally`, it is the overall row.
static bool write_row(Walk *walk, const NameParts *item, const Tally *tally, Error *error) {
    const Scoreboard *board = &walk->evaluation->board;
    Buffer text = {0};
    const bool ok =
        (walk->file.open || (output_file_open(&walk->file, walk->output, error) &&
                             scoreboard_append_header(board, &text, error))) &&
        (tally ? scoreboard_append_row(board, item, tally, &text, error)
               : scoreboard_append_overall(board, walk->evaluation->invocation, &text, error)) &&
        output_file_write(&walk->file, text.data, text.size, error);
    buffer_free(&text);
    return ok || end_run(walk, error);
}

// Takes the table's next item, against either `flow` or `homography`.
static bool score_item(Walk *walk, const char *truth, const Image *flow,
                       const Homography *homography, Error *error) {
    Evaluation *evaluation = walk->evaluation;
    const Thresholds *thresholds = &evaluation->rules.thresholds;
    const NameParts item = {.number = walk->items, .input_path = walk->path, .partner_path = truth};
    Image kept = {0};
    Tally tally = {0};
    const bool counted =
        region_read(&evaluation->comparer.region, &item, flow, &kept, error) &&
        (flow ? tracks_score_step(&walk->tracks, flow, &kept, thresholds, &tally, error)
              : matches_score_pair(&walk->matches, homography, &kept, thresholds, &tally, error));
    image_free(&kept);
    if (!counted)
        return source_blame(walk->path, error);
    walk->items++;
    scoreboard_add(&evaluation->board, &tally);
    return write_row(walk, &item, &tally, error);
}

static bool score_flow_file(Walk *walk, const char *truth, Error *error) {
    Reader *reader = reader_open(truth, error);
    Packet packet = {0};
    Image flow = {0};
    bool ok = reader || source_blame(truth, error);
    while (ok && !reader_at_end(reader))
        ok = reader_next(reader, &packet, error) &&
                     decode_packet(&packet, CONTENT_FLOW, &flow, error)
                 ? score_item(walk, truth, &flow, NULL, error)
                 : source_blame(truth, error);
    image_free(&flow);
    buffer_free(&packet.bytes);
    reader_close(reader);
    return ok;
}

static bool score_truth_file(Walk *walk, const char *truth, Error *error) {
    if (!output_is_stream(walk->output) && paths_are_same_file(truth, walk->output)) {
        walk->ending = EXIT_USAGE;
        return error_set(error, "%s: this output would overwrite an input", walk->output);
    }
    if (walk->evaluation->board.kind == KIND_TRACKS)
        return score_flow_file(walk, truth, error);
    Homography homography;
    return homography_read_file(truth, &homography, error) &&
           score_item(walk, truth, NULL, &homography, error);
}

static bool score_truth(Walk *walk, const char *truth, Error *error) {
    if (!folder_exists(truth))
        return score_truth_file(walk, truth, error);
    const FolderLister list =
        walk->evaluation->board.kind == KIND_TRACKS ? list_rasters : list_homographies;
    Paths files = {0};
    bool ok = list(truth, &files, error);
    for (size_t i = 0; ok && i < paths_count(&files); i++)
        ok = score_truth_file(walk, paths_array(&files)[i], error);
    paths_free(&files);
    return ok;
}

static bool start_table(Walk *walk, Table *table, Error *error) {
    Scoreboard *board = &walk->evaluation->board;
    const Kind kind = table_holds_matches(table) ? KIND_MATCHES : KIND_TRACKS;
    if (kind == KIND_TRACKS && !table_holds_tracks(table))
        return error_set(error, "text, but not a table of tracks or matches, whose tab-separated "
                                "header names frame, id, x and y, or xa, ya, xb and yb");
    if (board->column_count == 0)
        scoreboard_start(board, kind, &walk->evaluation->rules);
    if (kind != board->kind)
        return error_set(error, "tracks and matches cannot share one table of scores");
    return kind == KIND_TRACKS ? tracks_start(&walk->tracks, table, error)
                               : match_rows_start(&walk->matches, table, error);
}

static bool check_end(const Walk *walk, Error *error) {
    return walk->evaluation->board.kind == KIND_TRACKS
               ? tracks_check_end(&walk->tracks, error)
               : match_rows_check_end(&walk->matches, "homographies", error);
}

// Closes `opened`, which is NULL where the table is still to be opened.
static bool score_pair(Walk *walk, char *const pair[2], Reader *opened, Error *error) {
    Reader *reader = opened ? opened : reader_open(pair[0], error);
    Table table = {0};
    walk->path = pair[0];
    walk->tracks = (Tracks){0};
    const bool started = reader && table_start(&table, reader_source(reader), error) &&
                         start_table(walk, &table, error);
    const bool ok = (started || source_blame(pair[0], error)) &&
                    score_truth(walk, pair[1], error) &&
                    (check_end(walk, error) || source_blame(pair[0], error));
    tracks_free(&walk->tracks);
    table_free(&table);
    reader_close(reader);
    return ok;
}

static bool check_output(Walk *walk, const Pipeline *pipeline, Error *error) {
    const Pairs *pairs = &walk->evaluation->pairs;
    Pipeline paired = *pipeline;
    paired.operands = pairs->paths;
    paired.operand_count = 2 * pairs->count;
    InputGuard guard = {.pipeline = &paired};
    walk->ending = input_guard_check(&guard, walk->output, (const char *[]){NULL}, error);
    input_guard_free(&guard);
    return walk->ending == EXIT_SUCCESS || source_blame(walk->output, error);
}

static bool close_table(Walk *walk, bool whole, Error *error) {
    if (whole && !write_row(walk, NULL, NULL, error))
        return false;
    return ((whole || output_file_backdate(&walk->file, error)) &&
            output_file_commit(&walk->file, error)) ||
           end_run(walk, error);
}

static int score_pairs(Walk *walk, const Pipeline *pipeline) {
    const Pairs *pairs = &walk->evaluation->pairs;
    Error error;
    int status = EXIT_SUCCESS;
    if (!check_output(walk, pipeline, &error)) {
        reader_close(pipeline->opened);
        report_error("%s", error.text);
    }
    for (size_t i = 0; i < pairs->count && !walk->ending; i++) {
        if (!score_pair(walk, pairs->paths + 2 * i, pipeline->opened, &error)) {
            report_error("%s", error.text);
            status = EXIT_FAILURE;
            walk->items++;
        }
    }
    if (!walk->ending && !close_table(walk, status == EXIT_SUCCESS, &error))
        report_error("%s", error.text);
    output_file_discard(&walk->file);
    hidden_files_yield_to_signal();
    return walk->ending ? walk->ending : status;
}

int evaluate_tables(Evaluation *evaluation, const Pipeline *pipeline) {
    const char *pattern = pipeline->destinations[0].path;
    Buffer name = {0};
    Error error;
    int status = EXIT_FAILURE;
    // The name has no field, but may have %%.
    if (naming_expand(pattern ? pattern : "-", &(NameParts){0}, &name, &error)) {
        Walk walk = {.evaluation = evaluation, .output = (const char *)name.data};
        status = score_pairs(&walk, pipeline);
    } else {
        reader_close(pipeline->opened);
        report_error("%s", error.text);
    }
    buffer_free(&name);
    return status;
}
