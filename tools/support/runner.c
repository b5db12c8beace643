#include "tools/support/runner.h"

#include "common/base/memory.h"
#include "common/cli/report.h"
#include "tools/support/benchmark.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    SMALL_FRAME_PIXELS = 1 << 20, // too few to fill a GPU, or to keep many cores in step
    GPU_WORKERS_SMALL = 4,
    GPU_WORKERS_LARGE = 3, // to upload, compute and download at once
    CPU_WORKER_MOST_BYTES = 256 * MEBIBYTE,
    SHARE_OF_FREE_MEMORY = 4, // further workers take a quarter at most
};

// The device that -d, CV_DEVICE and CV_CPU ask for.
typedef struct {
    enum { CHOICE_AUTO, CHOICE_CPU, CHOICE_CUDA } kind;
    int ordinal;
    Backend cpu_backend;
} DeviceChoice;

typedef struct {
    const Tool *tool;
    void *settings;
    const Batch *batch;
    DeviceChoice choice;
    bool has_chosen;
    atomic_size_t frames_prepared;
} Runner;

// A device with the tool's plan on it.
typedef struct {
    Runner *runner;
    Device *device;
    void *plan;
    size_t width, height;    // that the plan serves
    size_t allocated_before; // the device's count when the plan was begun
    FrameSlots slots;
    StagedItem staged;
    // By the slot of the first frame, which settles the other's, and by a bit for each fresh frame.
    Recording *recordings[FRAME_MOST_SLOTS][1 << ITEM_MAX_INPUTS];
} DeviceWorker;

static const char *environment(const char *name, const char *otherwise) {
    const char *value = getenv(name);
    return value && *value ? value : otherwise;
}

static bool parse_name(const char *name, DeviceChoice *choice) {
    enum { PREFIX = sizeof "cuda:" - 1, MAX_DIGITS = 4 };
    choice->kind = strcmp(name, "auto") == 0  ? CHOICE_AUTO
                   : strcmp(name, "cpu") == 0 ? CHOICE_CPU
                                              : CHOICE_CUDA;
    if (choice->kind != CHOICE_CUDA || strcmp(name, "cuda") == 0)
        return true;
    if (strncmp(name, "cuda:", PREFIX) != 0)
        return false;
    const size_t digits = strspn(name + PREFIX, "0123456789");
    choice->ordinal = digits <= MAX_DIGITS ? (int)strtol(name + PREFIX, NULL, 10) : 0;
    return digits > 0 && digits <= MAX_DIGITS && name[PREFIX + digits] == '\0';
}

// `option` is the value of -d, or NULL. No thread may have started.
static bool choose_device(const char *option, DeviceChoice *choice, Error *error) {
    *choice = (DeviceChoice){.cpu_backend = device_best_cpu_backend()};
    const char *name = option ? option : environment("CV_DEVICE", "auto");
    if (!parse_name(name, choice))
        return error_set(error, "%s: '%s' is not one of auto, cpu, cuda, cuda:N",
                         option ? "-d/--device" : "CV_DEVICE", name);
    const char *instruction_set = environment("CV_CPU", "auto");
    if (strcmp(instruction_set, "baseline") == 0)
        choice->cpu_backend = BACKEND_BASELINE;
    else if (strcmp(instruction_set, "auto") != 0)
        return error_set(error, "CV_CPU: '%s' is not one of auto, baseline", instruction_set);
    // One stream needs one connection, and the context starts a quarter sooner. Only a hint.
    (void)setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0);
    return true;
}

// `auto` falls back to the CPU, with a warning where a GPU is present; `cuda` never does.
static Device *open_device(const DeviceChoice *choice, size_t threads, Error *error) {
    if (choice->kind != CHOICE_CPU) {
        bool gpu_present = false;
        Device *gpu = device_open_cuda(choice->ordinal, &gpu_present, error);
        if (gpu || choice->kind == CHOICE_CUDA)
            return gpu;
        if (gpu_present)
            report_warning("%s; using the CPU", error->text);
    }
    return device_open_cpu(choice->cpu_backend, threads, error);
}

// A worker opens its device on its own thread, which is what binds the thread to the GPU. The first
// is alone, and settles the kind for all.
static void *create_worker(void *context, size_t threads, Error *error) {
    Runner *runner = context;
    DeviceWorker *worker = memory_allocate(1, sizeof *worker, error);
    Device *device = worker ? open_device(&runner->choice, threads, error) : NULL;
    if (!device) {
        free(worker);
        return NULL;
    }
    if (!runner->has_chosen) {
        report_detail("device: %s", device->name);
        runner->choice.kind = device_is_gpu(device) ? CHOICE_CUDA : CHOICE_CPU;
        runner->has_chosen = true;
    }
    device->sleeps = threads < (size_t)runner->batch->invocation.threads;
    *worker = (DeviceWorker){.runner = runner, .device = device, .slots.batch = runner->batch};
    return worker;
}

static void forget_recordings(DeviceWorker *worker) {
    for (int slot = 0; slot < FRAME_MOST_SLOTS; slot++)
        for (int fresh = 0; fresh < 1 << ITEM_MAX_INPUTS; fresh++)
            device_forget(worker->device, &worker->recordings[slot][fresh]);
}

static void drop_plan(DeviceWorker *worker) {
    forget_recordings(worker);
    if (worker->plan)
        worker->runner->tool->destroy(worker->plan);
    worker->plan = NULL;
    frame_slots_free(&worker->slots, worker->device);
    worker->allocated_before = worker->device->bytes_allocated;
}

static void destroy_worker(void *context) {
    DeviceWorker *worker = context;
    drop_plan(worker);
    device_close(worker->device);
    free(worker);
}

static bool stage_item(DeviceWorker *worker, const Item *item, Error *error) {
    const Tool *tool = worker->runner->tool;
    const Image *image = &item->inputs[0]->image;
    StagedItem *staged = &worker->staged;
    if (image->width != worker->width || image->height != worker->height)
        drop_plan(worker);
    worker->width = image->width;
    worker->height = image->height;
    if (!worker->plan)
        worker->plan = tool->create(worker->device, worker->runner->settings, image->width,
                                    image->height, error);
    *staged = (StagedItem){.count = item->input_count, .fresh = {true, item->input_count > 1}};
    if (!worker->plan ||
        !(tool->upload ? tool->upload(worker->plan, item, staged, error)
                       : frame_slots_upload(&worker->slots, worker->device, item, staged, error)) ||
        (tool->begin && !tool->begin(worker->plan, item, staged, error)))
        return false;
    if (staged->replanned) {
        forget_recordings(worker);
        frame_slots_forget_others(&worker->slots, staged);
    }
    for (size_t i = 0; i < item->input_count; i++) {
        staged->fresh[i] |= staged->replanned;
        worker->runner->frames_prepared += staged->fresh[i];
    }
    return true;
}

static void queue_item(void *context) {
    const DeviceWorker *worker = context;
    const Tool *tool = worker->runner->tool;
    const StagedItem *staged = &worker->staged;
    for (size_t i = 0; tool->prepare && i < staged->count; i++)
        if (staged->fresh[i])
            tool->prepare(worker->plan, staged->slots[i], &staged->frames[i]);
    tool->estimate(worker->plan, staged);
}

// Work that has just changed may change again, so it is recorded only when it comes a second time.
static bool run_item(DeviceWorker *worker, Item *item, Error *error) {
    const Runner *runner = worker->runner;
    const StagedItem *staged = &worker->staged;
    if (runner->batch->invocation.benchmark_runs > 0)
        return benchmark_run(worker->device, queue_item, worker, runner->batch, &staged->frames[0],
                             &item->records, error);
    Recording **recording =
        &worker->recordings[staged->slots[0]][staged->fresh[0] | staged->fresh[1] << 1];
    if (staged->replanned)
        queue_item(worker);
    else
        device_replay(worker->device, recording, queue_item, worker);
    return runner->tool->fetch(worker->plan, item, error);
}

static bool compute(void *context, Item *item, Error *error) {
    DeviceWorker *worker = context;
    if (stage_item(worker, item, error) && run_item(worker, item, error))
        return true;
    // The next item starts afresh, with nothing queued that still reads this one's pictures.
    if (!device_recover(worker->device))
        error->kind = ERROR_FATAL;
    drop_plan(worker);
    return false;
}

static size_t count_copies(const void *context) {
    const DeviceWorker *worker = context;
    const size_t bytes = worker->device->bytes_allocated - worker->allocated_before;
    const size_t affordable =
        1 + device_free_memory(worker->device) / SHARE_OF_FREE_MEMORY / (bytes + 1);
    const bool small = worker->width * worker->height <= SMALL_FRAME_PIXELS;
    const size_t suited = device_is_gpu(worker->device)
                              ? (small ? GPU_WORKERS_SMALL : GPU_WORKERS_LARGE)
                          : small && bytes <= CPU_WORKER_MOST_BYTES ? BATCH_MAX_WORKERS
                                                                    : 1;
    return suited < affordable ? suited : affordable;
}

static bool encode(const void *context, Item *item, Encoding *encoding, Error *error) {
    const Runner *runner = context;
    if (runner->batch->invocation.benchmark_runs > 0)
        return benchmark_encode(item, encoding, error);
    return runner->tool->encode(runner->settings, item, encoding, error);
}

static bool conclude(void *context, Buffer *ending, Error *error) {
    Runner *runner = context;
    (void)ending;
    (void)error;
    if (runner->tool->prepare)
        report_detail("%zu frames prepared", (size_t)runner->frames_prepared);
    return true;
}

// --white alone fixes the whole scale.
static bool settle_range(Invocation *given, Error *error) {
    if (isnan(given->white))
        return true;
    given->black = isnan(given->black) ? 0 : given->black;
    return given->white > given->black ||
           error_set(error, "--white must be above --black, which is %g", given->black);
}

static int run(Batch *batch, void *settings) {
    const Tool *tool = (const Tool *)batch->command; // its first member
    Runner runner = {.tool = tool, .settings = settings, .batch = batch};
    Error error;
    batch->layout.grouping = inputs_are_listed_pairs(batch->inputs) ? GROUP_LISTED : tool->grouping;
    batch->tool = &runner;
    batch->worker = (Worker){create_worker, compute, destroy_worker, count_copies};
    batch->encode = encode;
    batch->conclude = conclude;
    if (!choose_device(batch->invocation.device, &runner.choice, &error) ||
        !settle_range(&batch->invocation, &error) ||
        (tool->configure && !tool->configure(settings, batch, &error)) ||
        !batch_check_stdin(batch, &error) || !benchmark_configure(batch, &error)) {
        error_as(&error, ERROR_USAGE);
        return report_failure(&error);
    }
    const bool loaded = !tool->load || tool->load(settings, &error);
    for (size_t i = 0; tool->mask && i < ITEM_MAX_INPUTS; i++)
        batch->layout.readers[i].mask = tool->mask(settings);
    const int status = loaded ? batch_run(batch) : report_failure(&error);
    if (tool->unload)
        tool->unload(settings);
    return status;
}

int runner_main(const Tool *tool, void *settings, int argc, char **argv) {
    return batch_main(&tool->command, settings, argc, argv, run);
}
