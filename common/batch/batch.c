#include "common/batch/batch.h"

#include "common/base/host.h"
#include "common/batch/workers.h"
#include "common/cli/arguments.h"
#include "common/cli/report.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static const char *const STEP_NAMES[STEP_COUNT] = {"start-up", "read",  "decode", "compute",
                                                   "encode",   "write", "write"};

// A file that is opened gets the lowest free descriptor, and with it the messages or the results.
// The stand-ins face the wrong way, so that using one fails as it would have.
static bool fill_closed_descriptors(Error *error) {
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0 && errno == EBADF &&
            open("/dev/null", descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY) != descriptor)
            return error_of_system(error, "cannot open /dev/null");
    return true;
}

static bool open_batch(Batch *batch, Error *error) {
    const Command *command = batch->command;
    const Invocation *invocation = &batch->invocation;
    batch->layout = (InputLayout){.grouping = GROUP_SINGLE, .step = 1};
    batch_set_content(batch, CONTENT_GREY);
    batch->parameters = invocation->parameters;
    batch->inputs = inputs_open(invocation, error);
    if (batch->inputs && inputs_are_listed_pairs(batch->inputs) && !command->takes_pairs)
        return error_usage(error, "%s: lists pairs, where %s takes one path on each line",
                           source_name(invocation->list), command->name);
    return batch->inputs && batch_set_output(batch, invocation->output, invocation->format, error);
}

int batch_main(const Command *command, void *settings, int argc, char **argv,
               int (*run)(Batch *batch, void *settings)) {
    Batch batch = {.command = command};
    Error error;
    int status = EXIT_FAILURE;
    if (!fill_closed_descriptors(&error))
        return report_failure(&error);
    (void)signal(SIGXFSZ, SIG_IGN); // a write beyond the size limit then fails like any other
    host_fit_heap_to_limit();
    if (!arguments_parse(command, argc, argv, settings, &batch.invocation, &status))
        return status;
    status = open_batch(&batch, &error) ? run(&batch, settings) : report_failure(&error);
    inputs_close(batch.inputs);
    return status;
}

void batch_set_content(Batch *batch, Content content) {
    batch->layout.readers[0] = batch->layout.readers[1] = frame_reader_for(content);
}

static bool append_output(Batch *batch, const char *pattern, Format format, Error *error) {
    Output *output = &batch->outputs[batch->output_count++];
    *output = (Output){.pattern = pattern,
                       .format = format,
                       .format_given = batch->output_count == 1 && batch->invocation.format_given,
                       .joins = format_is_table(format) || format == FORMAT_Y4M,
                       .is_stream = output_is_stream(pattern)};
    batch->shows_numbers |= format_is_table(format);
    return template_inspect(pattern, &output->fields, error);
}

bool batch_set_output(Batch *batch, const char *pattern, Format format, Error *error) {
    batch->output_count = 0;
    return append_output(batch, pattern ? pattern : "-", format, error);
}

bool batch_add_output(Batch *batch, const char *pattern, const Format *formats, Error *error) {
    Format format;
    return !pattern || (arguments_format_of_path(pattern, formats, &format, error) &&
                        append_output(batch, pattern, format, error));
}

void batch_split_axes(Batch *batch) {
    batch->outputs[batch->output_count++] = batch->outputs[0];
    batch->outputs[0].axis = 'x';
    batch->outputs[1].axis = 'y';
}

static void append_path(const char *paths[BATCH_MAX_SIDE_INPUTS], const char *path) {
    size_t count = 0;
    while (paths[count])
        if (++count == BATCH_MAX_SIDE_INPUTS)
            abort(); // a tool has outgrown Batch
    paths[count] = path;
}

void batch_add_side_input(Batch *batch, const char *path) {
    if (!path)
        return;
    append_path(batch->side_inputs, path);
    if (!batch->invocation.resume)
        return;
    Folder folder = {0};
    Error ignored;
    char room[PATH_MAX];
    if (!folder_exists(path) ||
        !folder_list(path, path_is_regular_file, "files", &folder, &ignored))
        batch->parameters = fingerprint_hash_file(batch->parameters, path);
    for (size_t i = 0; i < folder.count; i++)
        batch->parameters = fingerprint_hash_file(hash_text(batch->parameters, folder.names[i]),
                                                  folder_path(&folder, i, room));
    folder_free(&folder);
}

bool batch_add_side_template(Batch *batch, const char *pattern, Error *error) {
    TemplateFields fields;
    append_path(batch->side_templates, pattern);
    return template_inspect(pattern, &fields, error);
}

bool batch_check_stdin(const Batch *batch, Error *error) {
    size_t uses = path_is_dash(batch->invocation.list);
    for (size_t i = 0; i < BATCH_MAX_SIDE_INPUTS; i++)
        uses += path_is_dash(batch->side_inputs[i]);
    for (size_t i = 0; i < inputs_operand_count(batch->inputs); i++) {
        const bool is_stdin = path_is_dash(inputs_operand(batch->inputs, i));
        if (is_stdin && isatty(STDIN_FILENO))
            return error_usage(error,
                               "nothing to read: name a file or pipe one in (-h shows examples)");
        uses += is_stdin;
    }
    return uses <= 1 || error_usage(error, "two inputs cannot both come from stdin (-)");
}

// The limit is the busiest group of threads, named after the step that it spent most on.
static void report_timing(const Ring *ring, double wall_ms) {
    const double *spent = ring->milliseconds;
    Step codec_step = spent[STEP_ENCODE] > spent[STEP_DECODE] ? STEP_ENCODE : STEP_DECODE;
    codec_step = spent[STEP_WRITE] > spent[codec_step] ? STEP_WRITE : codec_step;
    double busy[STEP_COUNT] = {[STEP_START] = spent[STEP_START],
                               [STEP_READ] = spent[STEP_READ],
                               [STEP_COMPUTE] = ring->compute_per_worker,
                               [STEP_COMMIT] = spent[STEP_COMMIT]};
    if (ring->codec_threads > 0)
        busy[codec_step] = (spent[STEP_DECODE] + spent[STEP_ENCODE] + spent[STEP_WRITE]) /
                           (double)ring->codec_threads;
    Step limit = STEP_START;
    for (Step step = STEP_READ; step < STEP_COUNT; step++)
        limit = busy[step] > busy[limit] ? step : limit;
    report_detail("%zu item%s in %.3f s, %.1f a second; codec threads: %zu; workers: %zu",
                  ring->committed, ring->committed == 1 ? "" : "s", wall_ms / 1000,
                  1000 * (double)ring->committed / wall_ms, ring->codec_threads,
                  ring->most_workers_seen);
    report_detail("ms over all threads: start-up %.1f, read %.1f, decode %.1f, compute %.1f, "
                  "encode %.1f, write %.1f",
                  spent[STEP_START], spent[STEP_READ], spent[STEP_DECODE], spent[STEP_COMPUTE],
                  spent[STEP_ENCODE], spent[STEP_WRITE] + spent[STEP_COMMIT]);
    report_detail("the limit was %s: its threads were busy for %.0f%% of the run",
                  STEP_NAMES[limit], 100 * busy[limit] / wall_ms);
}

// Returns whether all threads have ended.
static bool run_threads(Ring *ring, double began, int *status) {
    Error error;
    if (!ring_start(ring, &error)) {
        pthread_mutex_lock(&ring->lock);
        ring_stop(ring, report_failure(&error));
        pthread_mutex_unlock(&ring->lock);
    }
    workers_run(ring, began);
    const bool all_ended = ring_join(ring);
    pthread_mutex_lock(&ring->lock);
    *status = ring->status;
    if (ring->batch.invocation.resume && all_ended)
        report_detail("items that were current: %zu", ring->plan.current_count);
    report_timing(ring, host_time_ms() - began);
    pthread_mutex_unlock(&ring->lock);
    return all_ended;
}

int batch_run(Batch *batch) {
    static Ring *ring; // static, so that one left with its feeder does not count as a leak
    const double began = host_time_ms();
    Error error;
    if (!guard_check_outputs(batch, &error) || !batch_check_stdin(batch, &error) ||
        !inputs_count(batch->inputs, &batch->layout, &error) ||
        !(ring = ring_create(batch, &error)))
        return report_failure(&error);
    int status = EXIT_FAILURE;
    if (!plan_make(&ring->plan, &ring->batch, &error)) {
        status = report_failure(&error);
    } else if (batch->invocation.dry_run) {
        status = plan_print(&ring->plan);
    } else if (!run_threads(ring, began, &status)) {
        batch->inputs = NULL;
        return status;
    }
    ring_destroy(ring);
    return status;
}
