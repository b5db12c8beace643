// Draws what the other tools write: flow and disparity in colour, and tables over their frames.
#include "common/cli/folder.h"
#include "common/cli/options.h"
#include "common/cli/pipeline.h"
#include "common/cli/report.h"
#include "common/io/encode.h"
#include "tools/viz/field.h"
#include "tools/viz/matches.h"
#include "tools/viz/overlay.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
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
    {0},
};

static const Format FORMATS[] = {FORMAT_PNG, FORMAT_JPEG, FORMAT_PNM, FORMAT_Y4M, FORMAT_UNKNOWN};

static const Command COMMAND = {
    .name = "cv-viz",
    .operands = "[FIELDS... | TABLE FRAMES...]",
    .summary =
        "Draws flow on the Middlebury colour wheel and disparity from dark blue (far) to\n"
        "yellow (near); unknown is black. Given a table from cv-features, cv-lk or cv-match and\n"
        "its frames, draws the keypoints, tracks or matches over them. With no operand it reads\n"
        "stdin.",
    .examples = "cv-sgm left.png right.png | cv-viz -o disparity.png\n"
                "cv-viz --max 20 flow/ -o pictures/%s.jpg\n"
                "cv-farneback clip.y4m | cv-viz -f y4m | ffmpeg -i - flow.mp4\n"
                "cv-features a.png | cv-viz - a.png -o keypoints.png\n"
                "cv-match a.tsv b.tsv | cv-viz - a.png b.png -o matches.png\n"
                "cv-viz tracks.tsv frames/ -o tracks.y4m",
    .options = OPTIONS,
    .formats = FORMATS,
};

// The fields that share a scale.
typedef struct {
    size_t first_item, width, height, channels;
} Series;

typedef struct {
    Settings settings;
    Palette palette;
    Table table;
    Overlay *overlay;   // NULL but for keypoints and tracks
    MatchTable matches; // its table is NULL but for matches
    Scale given;        // NaN where it is left to the fields
    Scale scale;
    Series series;
    bool scale_settled, warned;
} Viz;

static bool parse_bound(const char *option, const char *text, float *bound, Error *error) {
    const double largest = 1e9;
    double value = NAN;
    if (strcmp(text, "auto") != 0 && !(text_parse_number(text, &value) && fabs(value) <= largest))
        return error_set(error, "%s: '%s' is not a number of pixels, or auto", option, text);
    *bound = (float)value;
    return true;
}

static bool parse_scale(const Settings *settings, Scale *given, Error *error) {
    if (!parse_bound("--max", settings->most, &given->most, error) ||
        !parse_bound("--min", settings->least, &given->least, error))
        return false;
    if (isnan(given->least) && !isnan(given->most))
        given->least = 0;
    return !(given->most <= given->least) ||
           error_set(error, "--max: %g is not above --min, which is %g", given->most, given->least);
}

static bool settle_scale(Viz *viz, const Input *input, Error *error) {
    const bool is_flow = input->image.channels == 2;
    Scale *scale = &viz->scale;
    *scale = viz->given;
    viz->scale_settled = true;
    if (isnan(scale->most) && !scale_find(&input->image, scale, &viz->scale_settled, error))
        return false;
    if (!is_flow && isnan(viz->given.most) && !isnan(viz->given.least))
        *scale = (Scale){viz->given.least, fmaxf(scale->most, viz->given.least + 1)};
    if (is_flow && scale->most <= 0)
        return error_set(error, "flow needs a --max above 0");
    if (is_flow)
        report_detail("%s: scale --max %g", input->name, scale->most);
    else
        report_detail("%s: scale --min %g --max %g", input->name, scale->least, scale->most);
    return true;
}

static bool choose_scale(Viz *viz, Item *item, Error *error) {
    const Input *input = item->inputs[0];
    const Image *field = &input->image;
    const Series series = {item->index - item->position, field->width, field->height,
                           field->channels};
    if (!viz->scale_settled || memcmp(&series, &viz->series, sizeof series) != 0) {
        if (!settle_scale(viz, input, error))
            return false;
        viz->series = series;
    } else if (!viz->warned && isnan(viz->given.most) && isnan(viz->given.least) &&
               scale_is_outgrown(viz->scale, field)) {
        viz->warned = true;
        report_warning(
            "%s: much of it is beyond the first field's scale of %g to %g; --max sets another",
            input->name, viz->scale.least, viz->scale.most);
    }
    return buffer_append(&item->records, &viz->scale, sizeof viz->scale, error);
}

// Only decides what to draw, which depends on the items before. The drawing is spread over threads.
static bool compute(void *context, Item *item, Error *error) {
    Viz *viz = context;
    size_t width = 0, height = 0;
    for (size_t i = 0; i < item->input_count; i++) {
        const Image *image = &item->inputs[i]->image;
        width += image->width;
        height = image->height > height ? image->height : height;
    }
    if (!image_reshape(&item->results[0], width, height, 3, SAMPLE_U8, error))
        return false;
    if (!viz->overlay && !viz->matches.table)
        return choose_scale(viz, item, error);
    item->ends_run = viz->matches.table ? !matches_mark(&viz->matches, item, error)
                                        : !overlay_mark(viz->overlay, item, error);
    return !item->ends_run;
}

static bool encode(const void *context, const Item *item, Encoding *encoding, Error *error) {
    const Viz *viz = context;
    const Image *picture = &item->results[0];
    if (viz->overlay || viz->matches.table) {
        for (size_t i = 0, left = 0; i < item->input_count; left += item->inputs[i++]->image.width)
            canvas_copy_frame(picture, left, &item->inputs[i]->image, item->inputs[i]->white);
        canvas_draw_marks(picture, (const Mark *)item->records.data,
                          item->records.size / sizeof(Mark));
    } else {
        field_draw(&item->inputs[0]->image, *(const Scale *)item->records.data, &viz->palette,
                   picture);
    }
    return (encoding->format != FORMAT_Y4M ||
            encode_y4m_header(picture, viz->settings.fps, &encoding->header, error)) &&
           encode_picture(picture, encoding->format, &encoding->body, error);
}

static int fail(int status, const Error *error) {
    report_error("%s", error->text);
    return status;
}

static int draw_frames(const Viz *viz, const Pipeline *pipeline) {
    Error error;
    const char *path = pipeline->side_inputs[0];
    if (pipeline->operand_count == 0) {
        report_error("%s: a table is drawn over its frames; name them after it: cv-viz %s %s",
                     source_name(path), path, viz->matches.table ? "A B" : "FRAMES...");
        return EXIT_USAGE;
    }
    const int status = pipeline_run(pipeline);
    if (status != EXIT_SUCCESS)
        return status;
    const bool whole = viz->matches.table ? matches_check_end(&viz->matches, &error)
                                          : overlay_check_end(viz->overlay, &error);
    return whole ? status : fail(EXIT_FAILURE, &error);
}

static bool start_table(Viz *viz, Source *source, Pipeline *pipeline, Error *error) {
    const char *name = source_name(pipeline->side_inputs[0]);
    if (!table_start(&viz->table, source, error)) {
        error_prefix(error, name);
        return false;
    }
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
    const bool from_stdin = strcmp(pipeline->operands[0], "-") == 0;
    if (from_stdin && isatty(STDIN_FILENO))
        return error_set(error, "nothing to draw: name a file or pipe one in (-h shows examples)");
    for (size_t i = 1; i < pipeline->operand_count; i++) {
        if (is_named_table(pipeline->operands[i]))
            return error_set(error, "%s: one table comes first, and then its frames",
                             pipeline->operands[i]);
    }
    return pipeline_check_stdin(pipeline, error);
}

// The first bytes of the first operand tell a table from a field.
static int draw(Viz *viz, Pipeline *pipeline) {
    Error error;
    const char *path = pipeline->operands[0];
    if (folder_exists(path))
        return pipeline_run(pipeline);
    Reader *reader = reader_open(path, &error);
    if (!reader && is_named_table(path)) {
        error_prefix(&error, path);
        return fail(EXIT_FAILURE, &error);
    }
    // An empty pipe before other operands is a table whose maker has failed.
    const bool may_be_table =
        is_named_table(path) || (strcmp(path, "-") == 0 && pipeline->operand_count > 1);
    if (reader && (reader_holds_text(reader) ||
                   (may_be_table && source_peek(reader_source(reader)) == SOURCE_END))) {
        const int status = draw_table(viz, reader_source(reader), pipeline);
        reader_close(reader);
        return status;
    }
    pipeline->opened = reader;
    return pipeline_run(pipeline);
}

int main(int argc, char **argv) {
    Viz viz = {.settings = {.most = "auto", .least = "auto", .tail = 20, .fps = 25}};
    Invocation invocation;
    Error error;
    int status = EXIT_FAILURE;
    if (!options_parse(&COMMAND, argc, argv, &viz.settings, &invocation, &status))
        return status;
    Pipeline pipeline = {
        .operands = invocation.operands,
        .operand_count = invocation.operand_count,
        .grouping = GROUP_SINGLE,
        .content = CONTENT_FIELD,
        .threads = (size_t)invocation.threads,
        .destinations = {{invocation.output, invocation.format}},
        .destination_count = 1,
        .tool = &viz,
        .compute = compute,
        .encode = encode,
    };
    if (!parse_scale(&viz.settings, &viz.given, &error) || !check_operands(&pipeline, &error))
        return fail(EXIT_USAGE, &error);
    palette_build(&viz.palette);
    return draw(&viz, &pipeline);
}
