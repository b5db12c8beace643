#include "tools/support/benchmark.h"

#include "common/base/host.h"
#include "common/base/memory.h"
#include "common/base/output_file.h"
#include "common/cli/report.h"

#include <stdlib.h>

enum { WARM_UP_MS = 50, PROFILE_RUNS = 3 }; // long enough for a GPU to raise its clock

bool benchmark_configure(Batch *batch, Error *error) {
    const Invocation *invocation = &batch->invocation;
    if (invocation->benchmark_runs == 0)
        return true;
    if (invocation->shard_count > 0 || invocation->resume)
        return error_usage(error, "-b times the first item, so it takes neither -s nor -r");
    if (invocation->output && !output_is_stream(invocation->output))
        report_warning("-b prints its table on stdout, and leaves %s alone", invocation->output);
    batch->most_items = 1;
    return batch_set_output(batch, NULL, FORMAT_TSV, error);
}

static int compare_times(const void *a, const void *b) {
    const double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

static double time_once(Device *device, Recording **recording, DeviceWork work, void *context) {
    device_start_clock(device);
    device_replay(device, recording, work, context);
    return device_stop_clock(device);
}

static void report_stages(Device *device, DeviceWork work, void *context) {
    Profile profile = {0};
    device->profile = &profile;
    for (int run = 0; run < PROFILE_RUNS; run++)
        work(context);
    device->profile = NULL;
    for (const StageTime *stage = profile.stages; stage < profile.stages + profile.count; stage++)
        report_detail("stage %s: %.4f ms in %zu calls", stage->name,
                      stage->milliseconds / PROFILE_RUNS, stage->calls / PROFILE_RUNS);
}

bool benchmark_run(Device *device, DeviceWork work, void *context, const Batch *batch,
                   const Frame *frame, Buffer *row, Error *error) {
    const int runs = batch->invocation.benchmark_runs;
    double *times = memory_allocate((size_t)runs, sizeof *times, error);
    if (!times)
        return false;
    Recording *recording = NULL;
    time_once(device, &recording, work, context);
    for (const double start = host_time_ms();
         device_is_gpu(device) && host_time_ms() - start < WARM_UP_MS;)
        time_once(device, &recording, work, context);
    for (int run = 0; run < runs; run++)
        times[run] = time_once(device, &recording, work, context);
    device_forget(device, &recording);
    qsort(times, (size_t)runs, sizeof *times, compare_times);
    const double median = (times[(runs - 1) / 2] + times[runs / 2]) / 2;
    free(times);
    if (batch->invocation.verbose)
        report_stages(device, work, context);
    return device_wait(device, error) &&
           buffer_printf(row, error, "%s\t%s\t%d\t%d\t%d\t%.4f\n", batch->command->name,
                         device_is_gpu(device) ? "cuda" : "cpu", frame->width, frame->height, runs,
                         median);
}

bool benchmark_encode(const Item *item, Encoding *encoding, Error *error) {
    return buffer_printf(&encoding->header, error,
                         "tool\tdevice\twidth\theight\truns\tmedian_ms\n") &&
           buffer_append(&encoding->body, item->records.data, item->records.size, error);
}
