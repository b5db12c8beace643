// Plans a run, and starts and ends its threads.
#include "common/base/host.h"
#include "common/base/memory.h"
#include "common/base/thread.h"
#include "common/cli/dry_run.h"
#include "common/cli/report.h"
#include "common/cli/ring.h"

#include <stdlib.h>
#include <unistd.h>

enum { LISTER, COMMITTER, FIRST_CODEC };

// Returns an exit status.
static int plan(Ring *ring, Error *error) {
    const Pipeline *pipeline = &ring->pipeline;
    if (!outlets_describe(pipeline, ring->outlets, error) || !pipeline_check_stdin(pipeline, error))
        return EXIT_USAGE;
    if (!catalogue_build(&ring->catalogue, pipeline, error))
        return EXIT_FAILURE;
    const int status = schedule_prepare(&ring->schedule, error);
    ring->total = ring->schedule.wanted_count;
    return status;
}

static size_t count_codec_threads(const Ring *ring) {
    const size_t frames = ITEM_MAX_INPUTS * ring->total;
    return frames > 0 && frames < ring->pipeline.threads ? frames : ring->pipeline.threads;
}

// Returns how many have started.
static size_t start_threads(Ring *ring, pthread_t *threads, size_t count, Error *error) {
    size_t started = 0;
    while (started < count && thread_start(&threads[started], STACK_SMALL,
                                           started == LISTER      ? lister_main
                                           : started == COMMITTER ? committer_main
                                                                  : codec_main,
                                           ring, error))
        started++;
    return started;
}

static bool all_items_have_failed(const Ring *ring) {
    for (size_t turn = 0; turn < ring->listed; turn++) {
        const Place *place = ring_place(ring, turn);
        bool failed = place->failed;
        for (size_t i = 0; i < place->item.input_count; i++)
            failed |= place->frames[i]->decoded && place->frames[i]->source.failed;
        if (!failed)
            return false;
    }
    return ring->listing_done;
}

// Starting a GPU takes a hundred times as long as finding that a pipe or a file holds nothing
// sound.
static bool has_work(Ring *ring) {
    enum { FEW_ITEMS = 2, GRACE_MS = 3 };
    if (!ring->schedule.has_work || ring->total > FEW_ITEMS)
        return ring->schedule.has_work;
    bool hopeless = false;
    for (int waited = 0; waited < GRACE_MS && !hopeless; waited++) {
        (void)usleep(1000);
        pthread_mutex_lock(&ring->lock);
        hopeless = all_items_have_failed(ring);
        pthread_mutex_unlock(&ring->lock);
    }
    return !hopeless;
}

// Returns whether the lister has ended: it is left behind while it waits for a silent pipe.
static bool run_threads(Ring *ring, double began) {
    const Pipeline *pipeline = &ring->pipeline;
    Error error;
    ring->timing.codec_threads = count_codec_threads(ring);
    const size_t count = FIRST_CODEC + ring->timing.codec_threads;
    pthread_t *threads = memory_allocate(count, sizeof *threads, &error);
    const size_t started = threads ? start_threads(ring, threads, count, &error) : 0;
    const bool ready = started == count && (!pipeline->start || !has_work(ring) ||
                                            pipeline->start(pipeline->tool, &error));
    if (!ready)
        report_error("%s", error.text);
    pthread_mutex_lock(&ring->lock);
    ring->timing.milliseconds[STEP_START] = host_time_ms() - began;
    if (!ready)
        ring_stop(ring, EXIT_FAILURE);
    pthread_mutex_unlock(&ring->lock);

    lanes_compute_all(ring);

    pthread_mutex_lock(&ring->lock);
    const bool lister_ends = !ring->lister_waits_for_input;
    pthread_mutex_unlock(&ring->lock);
    for (size_t i = 0; i < started; i++) {
        if (i == LISTER && !lister_ends)
            pthread_detach(threads[i]);
        else
            pthread_join(threads[i], NULL);
    }
    free(threads);
    return lister_ends;
}

static void report_run(const Ring *ring, double began) {
    if (ring->pipeline.selection.resume)
        report_detail("items that were current: %zu", ring->schedule.current_count);
    if (ring->pipeline.report)
        ring->pipeline.report(ring->pipeline.tool);
    timing_report(&ring->timing, ring->committed, host_time_ms() - began);
}

int pipeline_run(const Pipeline *pipeline) {
    static Ring *ring; // static, so that one left with its lister does not count as a leak
    const double began = host_time_ms();
    Error error;
    host_fit_heap_to_limit();
    ring = ring_create(pipeline, &error);
    int status = ring ? plan(ring, &error) : EXIT_FAILURE;
    bool lister_ended = true;
    if (status != EXIT_SUCCESS) {
        report_error("%s", error.text);
    } else if (pipeline->selection.dry_run) {
        status = dry_run_print(&ring->schedule, &ring->live);
    } else {
        if (ring->total > 0 || ring->catalogue.live)
            lister_ended = run_threads(ring, began);
        for (size_t i = 0; i < pipeline->destination_count; i++)
            sink_free(&ring->sinks[i]);
        hidden_files_yield_to_signal();
        pthread_mutex_lock(&ring->lock);
        status = ring->status;
        report_run(ring, began);
        pthread_mutex_unlock(&ring->lock);
    }
    if (ring && lister_ended)
        ring_destroy(ring);
    return status;
}
