// Draws what the other tools write: fields and their errors in colour, and tables over frames.
#include "common/base/path.h"
#include "common/cli/folder.h"
#include "common/cli/option_value.h"
#include "common/cli/options.h"
#include "common/cli/pipeline.h"
#include "common/cli/report.h"
#include "common/io/encode.h"
#include "tools/viz/error_map.h"
#include "tools/viz/field.h"
#include "tools/viz/matches.h"
#include "tools/viz/overlay.h"
#include "tools/viz/scaler.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    ComparisonSettings comparison;
    bool error;
    const char *most, *least;
    int tail;
    float fps;
} Settings;

static const Option OPTIONS[] = {
    {.name = "max",
     .type = OPTION_TEXT,
     .offset = offsetof(Settings, most),
     .value = "PIXELS",
     .help = "the flow of full colour, or the lightest disparity; auto takes it from the first "
             "field of a sequence"},
    {.name = "min",
     .type = OPTION_TEXT,
     .offset = offsetof(Settings, least),
     .value = "PIXELS",
     .help = "the darkest disparity; auto is 0 where --max is given"},
    {.name = "tail",
     .type = OPTION_INT,
     .offset = offsetof(Settings, tail),
     .value = "N",
     .help = "earlier frames that a track's tail goes through",
     .least = 0,
     .most = 10000},
    {.name = "fps",
     .type = OPTION_FLOAT,
     .offset = offsetof(Settings, fps),
     .value = "RATE",
     .help = "frames a second of y4m output",
     .least = 0.001,
     .most = 10000},
    {.name = "error",
     .type = OPTION_SWITCH,
     .offset = offsetof(Settings, error),
     .help =
         "draw the error of RESULT against TRUTH; the options below are for this, and mean what "
         "they do in cv-eval"},
    {0},
};

static const Format FORMATS[] = {FORMAT_PNG, FORMAT_JPEG, FORMAT_PNM, FORMAT_Y4M, FORMAT_UNKNOWN};

static const Command COMMAND = {
    .name = "cv-viz",
    .operands = "[FIELDS... | TABLE FRAMES... | --error RESULT TRUTH]",
    .summary =
        "Draws flow on the Middlebury colour wheel and disparity from dark blue (far) to\n"
        "yellow (near); unknown is black. Given a table from cv-features, cv-lk or cv-match and\n"
        "its frames, draws the keypoints, tracks or matches over them. With no operand it reads\n"
        "stdin. An error map is blue up to 3 px and orange to yellow beyond, lighter with more\n"
        "error; holes are white, and pixels without truth black.",
    .examples = "cv-sgm left.png right.png | cv-viz -o disparity.png\n"
                "cv-viz --max 20 flow/ -o pictures/%s.jpg\n"
                "cv-farneback clip.y4m | cv-viz -f y4m | ffmpeg -i - flow.mp4\n"
                "cv-viz --error disparity/ truth/ -o errors/%s.png\n"
                "cv-features a.png | cv-viz - a.png -o keypoints.png\n"
                "cv-match a.tsv b.tsv | cv-viz - a.png b.png -o matches.png\n"
                "cv-viz tracks.tsv frames/ -o tracks.y4m",
    .options = OPTIONS,
    .more_options = COMPARISON_OPTIONS,
    .formats = FORMATS,
    .takes_pairs = true,
};

typedef struct {
    Settings settings;
    Palette palette;
    Table table;
    Overlay *overlay;   // NULL but for keypoints and tracks
    MatchTable matches; // its table is NULL but for matches
    bool table_failed;
    Comparer comparer;
    Scaler scaler;
} Viz;

// Only decides what to draw, which depends on the items before. The drawing is spread over threads.
static bool compute(void *context, Item *item, Error *error) {
    Viz *viz = context;
    if (viz->settings.error)
        return true;
    size_t width = 0, height = 0;
    for (size_t i = 0; i < item->input_count; i++) {
        const Image *image = &item->inputs[i]->image;
        width += image->width;
        height = image->height > height ? image->height : height;
    }
    if (!image_reshape(&item->results[0], width, height, 3, SAMPLE_U8, error))
        return false;
    if (!viz->overlay && !viz->matches.rows.table)
        return scaler_choose(&viz->scaler, item, error);
    // Later items get here before the run has stopped, and would be drawn with the wrong rows.
    if (viz->table_failed)
        return error_set(error, "its table failed at an earlier picture");
    viz->table_failed = viz->matches.rows.table ? !matches_mark(&viz->matches, item, error)
                                                : !overlay_mark(viz->overlay, item, error);
    item->ends_run = viz->table_failed;
    return !viz->table_failed;
}

static bool paint(const void *context, Item *item, Error *error) {
    const Viz *viz = context;
    Image *picture = &item->results[0];
    if (viz->settings.error)
        return error_map_draw(&viz->comparer, item, &viz->palette, picture, error);
    if (viz->overlay || viz->matches.rows.table) {
        for (size_t i = 0, left = 0; i < item->input_count; left += item->inputs[i++]->image.width)
            canvas_copy_frame(picture, left, &item->inputs[i]->image, item->inputs[i]->white);
        canvas_draw_marks(picture, (const Mark *)item->records.data,
                          item->records.size / sizeof(Mark));
    } else {
        field_draw(&item->inputs[0]->image, *(const Scale *)item->records.data, &viz->palette,
                   picture);
    }
    return true;
}

static bool encode(const void *context, const Item *item, Encoding *encoding, Error *error) {
    const Viz *viz = context;
    const Image *picture = &item->results[0];
    return (encoding->format != FORMAT_Y4M ||
            encode_y4m_header(picture, viz->settings.fps, &encoding->header, error)) &&
           encode_picture(picture, encoding->format, &encoding->body, error);
}

static int fail(int status, const Error *error) {
    report_error("%s", error->text);
    return status;
}

static bool may_skip_items(const Pipeline *pipeline) {
    return pipeline->selection.shard_count > 1 || pipeline->selection.resume;
}

static int draw_frames(const Viz *viz, const Pipeline *pipeline) {
    Error error;
    const char *path = pipeline->side_inputs[0];
    if (pipeline->operand_count == 0) {
        report_error("%s: a table is drawn over its frames; name them after it: cv-viz %s %s",
                     source_name(path), path, viz->matches.rows.table ? "A B" : "FRAMES...");
        return EXIT_USAGE;
    }
    // A table may count anew with each sequence, and a skipped one's length is not seen here.
    if (viz->overlay && pipeline->operand_count > 1 && may_skip_items(pipeline)) {
        report_error("with -s or -r, give a table's frames as one folder or stream");
        return EXIT_USAGE;
    }
    const int status = pipeline_run(pipeline);
    if (status != EXIT_SUCCESS || may_skip_items(pipeline) || pipeline->selection.dry_run)
        return status;
    const bool whole = viz->matches.rows.table ? matches_check_end(&viz->matches, &error)
                                               : overlay_check_end(viz->overlay, &error);
    return whole ? status : fail(EXIT_FAILURE, &error);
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
    const int status = start_table(viz, source, pipeline, &error) ? draw_frames(viz, pipeline)
                                                                  : fail(EXIT_FAILURE, &error);
    overlay_destroy(viz->overlay);
    table_free(&viz->table);
    return status;
}

static bool is_named_table(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot && format_from_name(dot + 1) == FORMAT_TSV;
}

static bool check_operands(const Pipeline *pipeline, Error *error) {
    const bool from_stdin = path_is_dash(pipeline->operands[0]);
    if (from_stdin && isatty(STDIN_FILENO))
        return error_set(error, "nothing to draw: name a file or pipe one in (-h shows examples)");
    for (size_t i = 1; i < pipeline->operand_count; i++) {
        if (is_named_table(pipeline->operands[i]))
            return error_set(error, "%s: one table comes first, and then its frames",
                             pipeline->operands[i]);
    }
    return pipeline_check_stdin(pipeline, error);
}

static int draw_fields(const Viz *viz, const Pipeline *pipeline) {
    if (!isnan(viz->scaler.given.most) || !may_skip_items(pipeline))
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
        return fail(EXIT_FAILURE, &error);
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
        return fail(EXIT_USAGE, &error);
    const bool ready = comparer_open(comparer, &error) &&
                       pairs_find(invocation, list_rasters, list_rasters, &pairs, &error);
    if (ready)
        comparer_plan(comparer, &pairs, pipeline);
    const int status = ready ? pipeline_run(pipeline) : fail(EXIT_FAILURE, &error);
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

int main(int argc, char **argv) {
    Viz viz = {.settings = {.most = "auto", .least = "auto", .tail = 20, .fps = 25}};
    Invocation invocation;
    Error error;
    int status = EXIT_FAILURE;
    if (!options_parse(&COMMAND, argc, argv, &viz.settings, &invocation, &status))
        return status;
    Pipeline pipeline = pipeline_for(&invocation);
    pipeline.content = CONTENT_FIELD;
    pipeline.tool = &viz;
    pipeline.compute = compute;
    pipeline.finish = paint;
    pipeline.encode = encode;
    if (!scaler_start(&viz.scaler, viz.settings.least, viz.settings.most, &error) ||
        !check_mode(&viz, &invocation, &error) || !check_operands(&pipeline, &error))
        return fail(EXIT_USAGE, &error);
    palette_build(&viz.palette);
    return viz.settings.error ? draw_errors(&viz, &invocation, &pipeline) : draw(&viz, &pipeline);
}
