#include "tools/support/runner.h"

#include "common/cli/output_file.h"
#include "common/cli/report.h"
#include "tools/support/benchmark.h"
#include "tools/support/device_choice.h"

#include <stdlib.h>

typedef struct {
    const Tool *tool;
    void *settings;
    Invocation invocation;
    DeviceChoice choice;
    Device *device;

    void *plan;
    size_t width, height; // that the plan serves
    FrameSlots slots;
    StagedItem staged;
    SlotChanges changes;
    size_t frames_prepared;
    // By the slot of the first frame, which settles the other's, and by a bit for each fresh frame.
    Recording *recordings[FRAME_MOST_SLOTS][1 << ITEM_MAX_INPUTS];
} Runner;

static void forget_recordings(Runner *runner) {
    for (int slot = 0; slot < FRAME_MOST_SLOTS; slot++)
        for (int fresh = 0; fresh < 1 << ITEM_MAX_INPUTS; fresh++)
            device_forget(runner->device, &runner->recordings[slot][fresh]);
}

static void drop_plan(Runner *runner) {
    forget_recordings(runner);
    if (runner->plan)
        runner->tool->destroy(runner->plan);
    runner->plan = NULL;
    frame_slots_free(&runner->slots, runner->device);
}

static bool start(void *context, Error *error) {
    Runner *runner = context;
    runner->device = device_choice_open(&runner->choice, (size_t)runner->invocation.threads, error);
    if (runner->device)
        report_detail("device: %s", runner->device->name);
    return runner->device != NULL;
}

static bool set_up_item(Runner *runner, const Item *item, Error *error) {
    const Tool *tool = runner->tool;
    const Image *image = &item->inputs[0]->image;
    if (image->width != runner->width || image->height != runner->height)
        drop_plan(runner);
    runner->width = image->width;
    runner->height = image->height;
    if (!runner->plan)
        runner->plan =
            tool->create(runner->device, runner->settings, image->width, image->height, error);
    bool replanned = false;
    if (!runner->plan ||
        !frame_slots_stage(&runner->slots, runner->device, item, &runner->staged, &runner->changes,
                           error) ||
        (tool->begin && !tool->begin(runner->plan, item, &runner->staged, &replanned, error)))
        return false;
    if (replanned || runner->changes.moved)
        forget_recordings(runner);
    if (replanned)
        frame_slots_forget_others(&runner->slots, &runner->staged);
    for (size_t i = 0; i < item->input_count; i++) {
        runner->changes.fresh[i] |= replanned;
        runner->frames_prepared += runner->changes.fresh[i];
    }
    return true;
}

static void queue_item(void *context) {
    const Runner *runner = context;
    const StagedItem *staged = &runner->staged;
    for (size_t i = 0; runner->tool->prepare && i < staged->count; i++)
        if (runner->changes.fresh[i])
            runner->tool->prepare(runner->plan, staged->slots[i], &staged->frames[i]);
    runner->tool->estimate(runner->plan, staged);
}

static bool run_item(Runner *runner, Item *item, Error *error) {
    const Invocation *invocation = &runner->invocation;
    if (invocation->benchmark_runs > 0)
        return benchmark_run(runner->device, queue_item, runner, runner->tool->command.name,
                             invocation->benchmark_runs, invocation->verbose, item, error);
    const bool *fresh = runner->changes.fresh;
    Recording **recording = &runner->recordings[runner->staged.slots[0]][fresh[0] | fresh[1] << 1];
    device_replay(runner->device, recording, queue_item, runner);
    return runner->tool->fetch(runner->plan, item, error);
}

static bool compute(void *context, Item *item, Error *error) {
    Runner *runner = context;
    if (set_up_item(runner, item, error) && run_item(runner, item, error))
        return true;
    // The next item starts afresh, with nothing queued that still reads this one's pictures.
    Error later_error;
    if (!device_wait(runner->device, &later_error))
        report_detail("%s", later_error.text);
    drop_plan(runner);
    return false;
}

static bool encode(const void *context, const Item *item, Encoding *encoding, Error *error) {
    const Runner *runner = context;
    if (runner->invocation.benchmark_runs > 0)
        return benchmark_encode(item, encoding, error);
    return runner->tool->encode(runner->settings, item, encoding, error);
}

static bool configure(Runner *runner, Pipeline *pipeline, Error *error) {
    const Tool *tool = runner->tool;
    const Invocation *invocation = &runner->invocation;
    *pipeline = (Pipeline){
        .operands = invocation->operands,
        .operand_count = invocation->operand_count,
        .grouping = tool->grouping,
        .content = CONTENT_GREY,
        .stateful = tool->stateful,
        .threads = (size_t)invocation->threads,
        .destinations = {{invocation->output, invocation->format}},
        .destination_count = 1,
        .tool = runner,
        .start = start,
        .compute = compute,
        .encode = encode,
    };
    if (!device_choice_parse(invocation->device, &runner->choice, error) ||
        (tool->configure && !tool->configure(runner->settings, pipeline, error)) ||
        !pipeline_check_stdin(pipeline, error))
        return false;
    if (invocation->benchmark_runs > 0) {
        if (invocation->output && !output_is_stream(invocation->output))
            report_warning("-b prints its table on stdout, and leaves %s alone",
                           invocation->output);
        pipeline->first_only = true;
        pipeline->destinations[0] = (Destination){NULL, FORMAT_TSV};
        pipeline->destination_count = 1;
    }
    return true;
}

static int run_pipeline(Runner *runner, const Pipeline *pipeline) {
    const Tool *tool = runner->tool;
    runner->slots = (FrameSlots){.pipeline = pipeline,
                                 .white = runner->invocation.white,
                                 .mask = tool->mask ? tool->mask(runner->settings) : NULL};
    const int status = pipeline_run(pipeline);
    if (tool->prepare)
        report_detail("%zu frames prepared", runner->frames_prepared);
    return status;
}

int runner_main(const Tool *tool, void *settings, int argc, char **argv) {
    Runner runner = {.tool = tool, .settings = settings};
    Pipeline pipeline;
    Error error;
    int status = EXIT_FAILURE;
    if (!options_parse(&tool->command, argc, argv, settings, &runner.invocation, &status))
        return status;
    if (!configure(&runner, &pipeline, &error)) {
        report_error("%s", error.text);
        return EXIT_USAGE;
    }
    if (!tool->load || tool->load(settings, &error))
        status = run_pipeline(&runner, &pipeline);
    else
        report_error("%s", error.text);
    drop_plan(&runner);
    device_close(runner.device);
    if (tool->unload)
        tool->unload(settings);
    return status;
}
