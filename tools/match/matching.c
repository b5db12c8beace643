#include "tools/match/matching.h"

#include "common/cli/naming.h"
#include "common/cli/report.h"
#include "tools/match/matcher.h"
#include "tools/match/outputs.h"
#include "tools/match/verify.h"
#include "tools/support/benchmark.h"
#include "tools/support/device_choice.h"

#include <stdlib.h>

typedef struct {
    MatchSettings settings;
    Invocation invocation;
    DeviceChoice choice;
    Matcher matcher;
    bool file_per_pair;
} Run;

enum { MATCHES_DESTINATION, MODEL_DESTINATION };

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

static bool check_settings(const MatchSettings *settings, Error *error) {
    TemplateKind name;
    if (settings->model_output && settings->model.kind == MODEL_NONE)
        return error_set(error, "--model-output needs --model");
    return naming_inspect(settings->image_name, &name, error) &&
           ((name.by_stem && !name.by_index && !name.by_partner && !name.by_axis) ||
            error_set(error, "--image-name: needs %%s or %%f, and takes no other field but %%p"));
}

static bool configure(Run *run, Pipeline *pipeline, Error *error) {
    static const Format model_formats[] = {FORMAT_TSV, FORMAT_UNKNOWN};
    const MatchSettings *settings = &run->settings;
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
    pipeline->tool = run;
    pipeline->start = start;
    pipeline->compute = compute;
    if (settings->model.kind != MODEL_NONE && invocation->benchmark_runs == 0)
        pipeline->finish = verify;
    pipeline->encode = encode;
    return pipeline_add_destination(pipeline, settings->model_output, model_formats, error) &&
           benchmark_configure(invocation, pipeline, error);
}

int matching_run(const MatchSettings *settings, const Invocation *invocation) {
    Run run = {.settings = *settings, .invocation = *invocation};
    Pipeline pipeline;
    Error error;
    if (!configure(&run, &pipeline, &error))
        return report_exit(EXIT_USAGE, &error);
    const int status = pipeline_run(&pipeline);
    matcher_release(&run.matcher);
    device_close(run.matcher.device);
    return status;
}
