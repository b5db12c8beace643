#include "tools/support/runner.h"

#include "common/base/memory.h"
#include "common/cli/report.h"
#include "tools/support/benchmark.h"
#include "tools/support/device_choice.h"
#include "tools/support/lane.h"

#include <stdlib.h>

enum {
    SMALL_FRAME_PIXELS = 1 << 20, // too few to fill a GPU, or to keep many cores in step
    GPU_LANES_SMALL = 4,
    GPU_LANES_LARGE = 3, // to upload, compute and download at once
    CPU_LANE_MOST_BYTES = 256 * MEBIBYTE,
    SHARE_OF_FREE_MEMORY = 4, // further lanes take a quarter at most
};

typedef struct {
    const Tool *tool;
    void *settings;
    Invocation invocation;
    DeviceChoice choice;
    Lane lanes[PIPELINE_MAX_LANES];
    size_t lane_count;
} Runner;

static bool start(void *context, Error *error) {
    Runner *runner = context;
    Device *device = device_choice_open(&runner->choice, (size_t)runner->invocation.threads, error);
    if (!device)
        return false;
    report_detail("device: %s", device->name);
    runner->choice.kind = device_is_gpu(device) ? CHOICE_CUDA : CHOICE_CPU;
    runner->lanes[0].device = device;
    return true;
}

// A lane opens its device on its own thread, which is what binds the thread to the GPU.
static bool compute(void *context, Item *item, Error *error) {
    Runner *runner = context;
    Lane *lane = &runner->lanes[item->lane];
    if (!lane->device) {
        const size_t threads =
            ((size_t)runner->invocation.threads + item->lane) / runner->lane_count;
        lane->device = device_choice_open(&runner->choice, threads, error);
        if (!lane->device)
            return false;
        lane->device->sleeps = runner->lane_count > 1;
    }
    return lane_compute(lane, item, error);
}

static void set_lane_count(Runner *runner, size_t count) {
    for (size_t i = 0; i < runner->lane_count; i++)
        lane_close(&runner->lanes[i]);
    runner->lane_count = count;
}

static size_t lanes_suited(const Lane *lane) {
    const bool small = lane->width * lane->height <= SMALL_FRAME_PIXELS;
    if (device_is_gpu(lane->device))
        return small ? GPU_LANES_SMALL : GPU_LANES_LARGE;
    return small && lane_memory(lane) <= CPU_LANE_MOST_BYTES ? PIPELINE_MAX_LANES : 1;
}

static size_t widen(void *context, size_t most) {
    Runner *runner = context;
    const Lane *lane = &runner->lanes[0];
    const size_t suited = lanes_suited(lane);
    const size_t affordable =
        1 + device_free_memory(lane->device) / SHARE_OF_FREE_MEMORY / (lane_memory(lane) + 1);
    most = suited < most ? suited : most;
    most = affordable < most ? affordable : most;
    if (most > 1)
        set_lane_count(runner, most);
    return most;
}

static void narrow(void *context) {
    set_lane_count(context, 1);
}

static bool encode(const void *context, const Item *item, Encoding *encoding, Error *error) {
    const Runner *runner = context;
    if (runner->invocation.benchmark_runs > 0)
        return benchmark_encode(item, encoding, error);
    return runner->tool->encode(runner->settings, item, encoding, error);
}

static void report(const void *context) {
    const Runner *runner = context;
    size_t frames = 0;
    for (size_t i = 0; i < PIPELINE_MAX_LANES; i++)
        frames += runner->lanes[i].frames_prepared;
    if (runner->tool->prepare)
        report_detail("%zu frames prepared", frames);
    if (runner->tool->report)
        runner->tool->report(runner->settings);
}

static bool configure(Runner *runner, Pipeline *pipeline, Error *error) {
    const Tool *tool = runner->tool;
    const Invocation *invocation = &runner->invocation;
    *pipeline = pipeline_for(invocation);
    pipeline->grouping = invocation->listed_pairs ? GROUP_LISTED : tool->grouping;
    pipeline->content = pipeline->partner_content = CONTENT_GREY;
    pipeline->stateful = tool->stateful;
    pipeline->tool = runner;
    pipeline->start = start;
    pipeline->compute = compute;
    pipeline->widen = widen;
    pipeline->narrow = narrow;
    pipeline->encode = encode;
    pipeline->report = report;
    return device_choice_parse(invocation->device, &runner->choice, error) &&
           (!tool->configure || tool->configure(runner->settings, pipeline, error)) &&
           pipeline_check_stdin(pipeline, error) &&
           benchmark_configure(invocation, pipeline, error);
}

static int run_pipeline(Runner *runner, const Pipeline *pipeline) {
    const Tool *tool = runner->tool;
    for (size_t i = 0; i < PIPELINE_MAX_LANES; i++)
        runner->lanes[i] =
            (Lane){.tool = tool,
                   .settings = runner->settings,
                   .invocation = &runner->invocation,
                   .slots = {.pipeline = pipeline,
                             .white = runner->invocation.white,
                             .mask = tool->mask ? tool->mask(runner->settings) : NULL}};
    runner->lane_count = 1;
    const int status = pipeline_run(pipeline);
    set_lane_count(runner, 0);
    return status;
}

int runner_main(const Tool *tool, void *settings, int argc, char **argv) {
    Runner runner = {.tool = tool, .settings = settings};
    Pipeline pipeline;
    Error error;
    int status = EXIT_FAILURE;
    if (!options_parse(&tool->command, argc, argv, settings, &runner.invocation, &status))
        return status;
    if (!configure(&runner, &pipeline, &error))
        return report_exit(EXIT_USAGE, &error);
    if (!tool->load || tool->load(settings, &error))
        status = run_pipeline(&runner, &pipeline);
    else
        report_error("%s", error.text);
    if (tool->unload)
        tool->unload(settings);
    return status;
}
