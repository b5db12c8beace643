// The pipeline's last thread: in item order, reports failures and writes what items share.
#include "common/base/host.h"
#include "common/base/memory.h"
#include "common/cli/progress.h"
#include "common/cli/report.h"
#include "common/cli/ring.h"

#include <stdlib.h>

enum { MOST_SHORTAGES = 8 }; // items in a row that run out of memory; one may just be too large

// A bad frame is named once, though two items need it, and explains the item's failure. Returns the
// cause.
static const Error *report_failure(const Place *place) {
    const Error *cause = &place->error;
    for (size_t i = 0; i < place->item.input_count; i++) {
        SharedFrame *frame = place->frames[i];
        if (frame->source.failed && !frame->reported)
            report_error("%s", frame->source.error.text);
        frame->reported = true;
        cause = frame->source.failed ? &frame->source.error : cause;
    }
    if (cause == &place->error && *cause->text)
        report_error("%s", cause->text);
    return cause;
}

static SinkResult commit(Ring *ring, const Place *place, size_t *shortages) {
    SinkResult worst = place->failed ? SINK_ITEM_REFUSED : SINK_WRITTEN;
    *shortages = place->failed && memory_is_the_cause(report_failure(place)) ? *shortages + 1 : 0;
    if (*shortages == MOST_SHORTAGES) {
        report_error("giving up, as %d items in a row ran out of memory", MOST_SHORTAGES);
        return SINK_BROKEN;
    }
    for (size_t i = 0; i < ring->pipeline.destination_count && worst < SINK_BROKEN; i++) {
        if (place->written[i])
            continue;
        Error error;
        const SinkResult result = sink_put(&ring->sinks[i], (const char *)place->names[i].data,
                                           place->frames[0]->source.path, place->origin,
                                           place->failed ? NULL : &place->encodings[i], &error);
        if (result != SINK_WRITTEN)
            report_error("%s", error.text);
        worst = result > worst ? result : worst;
    }
    return worst == SINK_ITEM_REFUSED && place->item.ends_run ? SINK_BROKEN : worst;
}

static Place *wait_for_encoded(Ring *ring) {
    while (!ring->stopping) {
        Place *place = ring->committed < ring->listed ? ring_place(ring, ring->committed) : NULL;
        if (place ? place->encoded : ring->listing_done)
            return place;
        pthread_cond_wait(&ring->has_encoded, &ring->lock);
    }
    return NULL;
}

static void commit_all(Ring *ring) {
    Progress progress = progress_start(ring->total);
    size_t shortages = 0;
    for (Place *place; (place = wait_for_encoded(ring));) {
        pthread_mutex_unlock(&ring->lock);
        const double start = host_time_ms();
        const SinkResult result = commit(ring, place, &shortages);
        progress_add_item(&progress);
        const double end = host_time_ms();
        pthread_mutex_lock(&ring->lock);
        ring->timing.milliseconds[STEP_COMMIT] += end - start;
        if (result == SINK_ITEM_REFUSED)
            ring->status = EXIT_FAILURE;
        else if (result == SINK_BROKEN)
            ring_stop(ring, EXIT_FAILURE);
        ring_release_place(ring, place);
        ring->committed++;
        pthread_cond_signal(&ring->has_room);
        if (ring->to_decode.first)
            pthread_cond_signal(&ring->has_work);
    }
}

static bool finish_outputs(Ring *ring, Error *error) {
    const Pipeline *pipeline = &ring->pipeline;
    Encoding last = {.format = pipeline->destinations[0].format};
    bool ok = !pipeline->conclude || ring->status != EXIT_SUCCESS ||
              (pipeline->conclude(pipeline->tool, &last, error) &&
               sink_append(ring->sinks, &last.body, error));
    buffer_free(&last.body);
    for (size_t i = 0; ok && i < pipeline->destination_count; i++)
        ok = sink_flush(&ring->sinks[i], error);
    return ok;
}

void *committer_main(void *argument) {
    Ring *ring = argument;
    pthread_mutex_lock(&ring->lock);
    commit_all(ring);
    int status = EXIT_SUCCESS;
    if (!ring->stopping) {
        Error error = ring->listing_error;
        status = ring->listing_status;
        if (status == EXIT_SUCCESS && !finish_outputs(ring, &error))
            status = EXIT_FAILURE;
        if (status != EXIT_SUCCESS)
            report_error("%s", error.text);
    }
    ring_stop(ring, status);
    pthread_mutex_unlock(&ring->lock);
    report_status_end();
    return NULL;
}
