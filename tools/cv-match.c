// Matches between the described points of two pictures.
#include "common/cli/naming.h"
#include "common/cli/options.h"
#include "common/cli/report.h"
#include "tools/match/matcher.h"
#include "tools/match/outputs.h"
#include "tools/match/verify.h"
#include "tools/support/benchmark.h"
#include "tools/support/device_choice.h"

#include <stdlib.h>

typedef struct {
    MatchParams params;
    ModelParams model;
    const char *model_output, *image_name;
    bool sequence;
} Settings;

typedef struct {
    Settings settings;
    Invocation invocation;
    DeviceChoice choice;
    Matcher matcher;
    bool file_per_pair;
} Run;

enum { MATCHES_DESTINATION, MODEL_DESTINATION };

#define SETTING(member) offsetof(Settings, member)

static const Option OPTIONS[] = {
    {"ratio", 0, OPTION_FLOAT, SETTING(params.ratio), "RATIO",
     "the nearest distance must be under this share of the next; 1 turns the test off",
     .least = 0.01, .most = 1},
    {"cross-check", 0, OPTION_SWITCH, SETTING(params.cross_check),
     .help = "keep only points that are each other's nearest"},
    {"max-distance", 0, OPTION_FLOAT, SETTING(params.max_distance), "DISTANCE",
     "the most bits that differ, or the most L2 distance for sift", .least = 0.001, .most = 10000,
     .zero_word = "any"},
    {"model", 0, OPTION_CHOICE, SETTING(model.kind), "KIND",
     "keep only the matches that agree on such a model", .choices = MODEL_KIND_NAMES},
    {"model-output", 0, OPTION_TEXT, SETTING(model_output), "PATH",
     .help = "write a table of each pair's model and inlier count there"},
    {"model-tolerance", 0, OPTION_FLOAT, SETTING(model.threshold), "PIXELS",
     "an inlier's most distance from where the model puts it", .least = 0.001, .most = 10000},
    {"samples", 0, OPTION_INT, SETTING(model.max_samples), "N", "most samples that RANSAC draws",
     .least = 1, .most = 100000000},
    {"seed", 0, OPTION_INT, SETTING(model.seed), "N", "of those samples", .least = 0,
     .most = INT32_MAX},
    {"sequence", 0, OPTION_SWITCH, SETTING(sequence),
     .help = "match each frame of the operands with the next, instead of A with B"},
    {"image-name", 0, OPTION_TEXT, SETTING(image_name), "TEMPLATE",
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

static const Command COMMAND = {
    .name = "cv-match",
    .operands = "A B",
    .summary =
        "Finds each point of table A its nearest in table B, by the descriptors of cv-features,\n"
        "and writes a table: a b xa ya xb yb distance. Folders, and tables of several frames,\n"
        "are matched frame by frame.",
    .examples = "cv-match a.tsv b.tsv | cv-viz - a.png b.png -o matches.png\n"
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
};

static bool start(void *context, Error *error) {
    Run *run = context;
    Device *device = device_choice_open(&run->choice, (size_t)run->invocation.threads, error);
    run->matcher = (Matcher){.device = device, .params = run->settings.params};
    if (device)
        report_detail("device: %s", device->name);
    return device != NULL;
}

static bool compute(void *context, Item *item, Error *error) {
    Run *run = context;
    const int runs = run->invocation.benchmark_runs;
    return runs > 0 ? matcher_time(&run->matcher, item, runs, run->invocation.verbose, error)
                    : matcher_run(&run->matcher, item, error);
}

static bool verify(const void *context, Item *item, Error *error) {
    const ModelParams *params = &((const Run *)context)->settings.model;
    if (!verify_matches(params, item, error))
        return false;
    verdict_report(item, params->kind);
    return true;
}

static bool encode(const void *context, const Item *item, Encoding *encoding, Error *error) {
    const Run *run = context;
    if (run->invocation.benchmark_runs > 0)
        return benchmark_encode(item, encoding, error);
    if (encoding->destination == MODEL_DESTINATION)
        return outputs_encode_model(item, run->settings.model.kind, encoding, error);
    if (encoding->format == FORMAT_COLMAP)
        return outputs_encode_colmap(item, run->settings.image_name, encoding, error);
    const bool only_pair = !run->invocation.list && !run->settings.sequence &&
                           item->inputs[0]->alone && item->inputs[1]->alone;
    return outputs_encode_matches(item, !only_pair && !run->file_per_pair, encoding, error);
}

static bool check_operands(const Invocation *invocation, bool sequence, Error *error) {
    const size_t count = invocation->operand_count;
    if (sequence)
        return !invocation->listed_pairs ||
               error_set(error, "--sequence takes a list of single paths, not of pairs");
    if (invocation->list)
        return invocation->listed_pairs ||
               error_set(error,
                         "%s: each line needs two paths with a tab between; or add --sequence",
                         source_name(invocation->list));
    return count == 2 ||
           error_set(
               error,
               "expected A B but got %zu operand%s; --sequence matches each frame with the next",
               count, count == 1 ? "" : "s");
}

static bool check_settings(const Settings *settings, Error *error) {
    static const Format TABLE[] = {FORMAT_TSV, FORMAT_UNKNOWN};
    TemplateKind name;
    Format format;
    if (settings->model_output && settings->model.kind == MODEL_NONE)
        return error_set(error, "--model-output needs --model");
    return options_format_of_path(settings->model_output, TABLE, &format, error) &&
           naming_inspect(settings->image_name, &name, error) &&
           ((name.by_stem && !name.by_index && !name.by_partner && !name.by_axis) ||
            error_set(error, "--image-name: needs %%s or %%f, and takes no other field but %%p"));
}

static bool configure(Run *run, Pipeline *pipeline, Error *error) {
    const Settings *settings = &run->settings;
    const Invocation *invocation = &run->invocation;
    TemplateKind output = {0};
    if (!check_operands(invocation, settings->sequence, error) ||
        !check_settings(settings, error) ||
        !device_choice_parse(invocation->device, &run->choice, error) ||
        (invocation->output && !naming_inspect(invocation->output, &output, error)))
        return false;
    run->file_per_pair = output.by_index || output.by_stem;
    *pipeline = pipeline_for(invocation);
    pipeline->grouping = settings->sequence         ? GROUP_CONSECUTIVE
                         : invocation->listed_pairs ? GROUP_LISTED
                                                    : GROUP_ZIPPED;
    pipeline->content = pipeline->partner_content = CONTENT_KEYPOINTS;
    pipeline->any_sizes = pipeline->gathers = true;
    if (settings->model_output)
        pipeline->destinations[pipeline->destination_count++] =
            (Destination){settings->model_output, FORMAT_TSV};
    pipeline->tool = run;
    pipeline->start = start;
    pipeline->compute = compute;
    if (settings->model.kind != MODEL_NONE && invocation->benchmark_runs == 0)
        pipeline->finish = verify;
    pipeline->encode = encode;
    return benchmark_configure(invocation, pipeline, error);
}

int main(int argc, char **argv) {
    Run run = {.settings = {.model = MODEL_DEFAULT, .image_name = "%s"}};
    Pipeline pipeline;
    Error error;
    int status = EXIT_FAILURE;
    if (!options_parse(&COMMAND, argc, argv, &run.settings, &run.invocation, &status))
        return status;
    if (!configure(&run, &pipeline, &error)) {
        report_error("%s", error.text);
        return EXIT_USAGE;
    }
    status = pipeline_run(&pipeline);
    matcher_release(&run.matcher);
    device_close(run.matcher.device);
    return status;
}
