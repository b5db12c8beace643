// The pipeline's last thread: writes results and reports failures, in item order.
#include "common/base/host.h"
#include "common/cli/options.h"
#include "common/cli/report.h"
#include "common/cli/ring.h"

#include <stdlib.h>

// A bad frame is named once, though two items need it, and explains the item's failure.
static void report_failure(const Place *place) {
    bool explained = false;
    for (size_t i = 0; i < place->item.input_count; i++) {
        SharedFrame *frame = place->frames[i];
        if (frame->source.failed && !frame->reported)
            report_error("%s", frame->source.error.text);
        frame->reported = true;
        explained |= frame->source.failed;
    }
    if (!explained && *place->error.text)
        report_error("%s", place->error.text);
}

static SinkResult commit(Ring *ring, const Place *place) {
    SinkResult worst = place->failed ? SINK_ITEM_REFUSED : SINK_WRITTEN;
    const NameParts parts = {.number = place->item.index,
                             .input_path = place->frames[0]->source.path,
                             .partner_path =
                                 place->frames[place->item.input_count - 1]->source.path};
    if (place->failed)
        report_failure(place);
    for (size_t i = 0; i < ring->pipeline.destination_count && worst < SINK_BROKEN; i++) {
        Error error;
        const SinkResult result =
            sink_put(&ring->sinks[i], &parts, place->failed ? NULL : &place->encodings[i], &error);
        if (result != SINK_WRITTEN)
            report_error("%s", error.text);
        worst = result > worst ? result : worst;
    }
    return worst;
}

static bool wait_for_encoded(Ring *ring) {
    while (!ring->stopping) {
        if (ring->committed < ring->listed ? ring_place(ring, ring->committed)->encoded
                                           : ring->listing_done)
            return ring->committed < ring->listed;
        ring_wait(ring);
    }
    return false;
}

static bool conclude(Ring *ring, Error *error) {
    Sink *sink = ring->sinks;
    Encoding last = {.format = ring->pipeline.destinations[0].format};
    const bool done = !ring->pipeline.conclude || !sink->file.open ||
                      (ring->pipeline.conclude(ring->pipeline.tool, &last, error) &&
                       output_file_write(&sink->file, last.body.data, last.body.size, error));
    buffer_free(&last.body);
    return done;
}

void *committer_main(void *argument) {
    Ring *ring = argument;
    pthread_mutex_lock(&ring->lock);
    while (wait_for_encoded(ring)) {
        Place *place = ring_place(ring, ring->committed);
        pthread_mutex_unlock(&ring->lock);
        const double start = host_time_ms();
        const SinkResult result = commit(ring, place);
        report_progress(place->item.index + 1);
        pthread_mutex_lock(&ring->lock);
        ring->milliseconds[STEP_WRITE] += host_time_ms() - start;
        if (result == SINK_ITEM_REFUSED && !place->item.ends_run)
            ring->status = EXIT_FAILURE;
        else if (result != SINK_WRITTEN)
            ring_stop(ring, result == SINK_MISUSED ? EXIT_USAGE : EXIT_FAILURE);
        for (size_t i = 0; i < place->item.input_count; i++)
            ring_release(ring, place->frames[i]);
        ring->committed++;
        pthread_cond_broadcast(&ring->changed);
    }
    for (size_t i = 0; i < ring->pipeline.destination_count && !ring->stopping; i++) {
        Error error;
        if ((i == 0 && !conclude(ring, &error)) || !sink_flush(&ring->sinks[i], &error)) {
            report_error("%s", error.text);
            ring_stop(ring, EXIT_FAILURE);
        }
    }
    ring_stop(ring, EXIT_SUCCESS);
    pthread_mutex_unlock(&ring->lock);
    report_progress_end();
    return NULL;
}
