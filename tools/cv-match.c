// Matches between the described points of two pictures.
#include "tools/match/matcher.h"
#include "tools/match/outputs.h"

#define SETTING(member) .offset = offsetof(MatchSettings, member)

static const Option OPTIONS[] = {
    {"ratio", 0, OPTION_FLOAT, SETTING(params.ratio), .value = "RATIO", .least = 0.01, .most = 1,
     .help = "the nearest distance must be under this share of the next; 1 turns the test off"},
    {"cross-check", 0, OPTION_SWITCH, SETTING(params.cross_check),
     .help = "keep only points that are each other's nearest"},
    {"max-distance", 0, OPTION_FLOAT, SETTING(params.max_distance), .value = "DISTANCE",
     .least = 0.001, .most = 10000, .zero_word = "any",
     .help = "the most bits that differ, or the most L2 distance for sift"},
    {"model", 0, OPTION_CHOICE, SETTING(model.kind), .value = "KIND", .choices = MODEL_KIND_NAMES,
     .help = "keep only the matches that agree on such a model"},
    {"model-output", 0, OPTION_PATH, SETTING(model_output), .value = "PATH",
     .help = "write a table of each pair's model and inlier count there"},
    {"model-tolerance", 0, OPTION_FLOAT, SETTING(model.threshold), .value = "PIXELS",
     .least = 0.001, .most = 10000,
     .help = "an inlier's most distance from where the model puts it"},
    {"samples", 0, OPTION_INT, SETTING(model.max_samples), .value = "N", .least = 1,
     .most = 100000000, .help = "most samples that RANSAC draws"},
    {"seed", 0, OPTION_INT, SETTING(model.seed), .value = "N", .least = 0, .most = INT32_MAX,
     .help = "of those samples"},
    {"sequence", 0, OPTION_SWITCH, SETTING(sequence),
     .help = "match each frame of the operands with the next, instead of A with B"},
    {"image-name", 0, OPTION_TEXT, SETTING(image_name), .value = "TEMPLATE",
     .help = "for colmap: what a table's image is called, from the table's %s, %f and %p"},
    {0},
};

static const Preset PRESETS[] = {
    {"default", "the ratio test and the cross-check",
     &(const MatchParams){.ratio = 0.8f, .cross_check = true}},
    {"classic", "Lowe's ratio test alone", &(const MatchParams){.ratio = 0.8f}},
    {0},
};

static const Format FORMATS[] = {FORMAT_TSV, FORMAT_COLMAP, FORMAT_UNKNOWN};

static bool check_operands(const Batch *batch, bool sequence, Error *error) {
    const size_t count = inputs_operand_count(batch->inputs);
    const bool listed_pairs = inputs_are_listed_pairs(batch->inputs);
    if (sequence)
        return !listed_pairs ||
               error_set(error, "--sequence takes a list of single paths, not of pairs");
    if (batch->invocation.list)
        return listed_pairs ||
               error_set(error,
                         "%s: each line needs two paths with a tab between; or add --sequence",
                         source_name(batch->invocation.list));
    return count == 2 ||
           error_set(
               error,
               "expected A B but got %zu operand%s; --sequence matches each frame with the next",
               count, count == 1 ? "" : "s");
}

static bool check_settings(const MatchSettings *settings, Error *error) {
    TemplateFields name;
    if (settings->model_output && settings->model.kind == MODEL_NONE)
        return error_set(error, "--model-output needs --model");
    return template_inspect(settings->image_name, &name, error) &&
           ((name.by_stem && !name.by_index && !name.by_partner && !name.by_axis &&
             !name.by_shard) ||
            error_set(error, "--image-name: needs %%s or %%f, and takes no other field but %%p"));
}

// An output named by %d, %s or %f takes one pair, and any other all.
static bool configure(void *context, Batch *batch, Error *error) {
    static const Format model_formats[] = {FORMAT_TSV, FORMAT_UNKNOWN};
    MatchSettings *settings = context;
    if (!check_operands(batch, settings->sequence, error) || !check_settings(settings, error) ||
        !batch_add_output(batch, settings->model_output, model_formats, error))
        return false;
    if (settings->sequence)
        batch->layout.grouping = GROUP_CONSECUTIVE;
    settings->in_step = batch->layout.grouping == GROUP_ZIPPED;
    for (size_t i = 0; i < ITEM_MAX_INPUTS; i++) {
        batch->layout.readers[i] = KEYPOINT_READER;
        settings->is_folder[i] =
            settings->in_step && folder_exists(inputs_operand(batch->inputs, i));
    }
    for (Output *output = batch->outputs; output < batch->outputs + batch->output_count; output++)
        output->joins = !output->fields.by_stem;
    settings->file_per_pair = batch->outputs[0].fields.by_index || batch->outputs[0].fields.by_stem;
    batch->shows_numbers = batch->shows_paths = !settings->file_per_pair ||
                                                settings->model_output ||
                                                batch->outputs[0].format == FORMAT_COLMAP;
    if (batch->shows_paths) // so the columns depend on the kind of the operands
        batch->parameters =
            hash_number(batch->parameters,
                        settings->in_step && !settings->is_folder[0] && !settings->is_folder[1]);
    return true;
}

static const Tool TOOL = {
    .command =
        {
            .name = "cv-match",
            .operands = "A B",
            .summary = "Finds each point of table A its nearest in table B, by the descriptors of "
                       "cv-features,\n"
                       "and writes a table: a b xa ya xb yb distance. Folders, and tables of "
                       "several frames,\n"
                       "are matched frame by frame.",
            .examples =
                "cv-match a.tsv b.tsv | cv-viz - a.png b.png -o matches.png\n"
                "cv-match --model homography --model-output model.tsv a.tsv b.tsv -o inliers.tsv\n"
                "cv-match -l pairs.txt -o matches/%s-%S.tsv\n"
                "cv-features frames/ | cv-match --sequence - -o matches/%05d.tsv",
            .options = OPTIONS,
            .presets = PRESETS,
            .params_size = sizeof(MatchParams),
            .formats = FORMATS,
            .least_operands = 1,
            .computes = true,
            .reads_tables = true,
            .takes_pairs = true,
        },
    .grouping = GROUP_ZIPPED,
    .configure = configure,
    .create = matcher_create,
    .destroy = matcher_destroy,
    .upload = matcher_upload,
    .estimate = matcher_estimate,
    .fetch = matcher_fetch,
    .encode = outputs_encode,
};

int main(int argc, char **argv) {
    MatchSettings settings = {.model = MODEL_DEFAULT, .image_name = "%s"};
    return runner_main(&TOOL, &settings, argc, argv);
}
