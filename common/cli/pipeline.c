// Starts and ends the pipeline's threads, and runs the steps between listing and committing.
#include "common/base/host.h"
#include "common/base/memory.h"
#include "common/cli/options.h"
#include "common/cli/report.h"
#include "common/cli/ring.h"

#include <stdlib.h>
#include <string.h>

enum {
    LEAST_DEPTH = 2,
    PIXELS_IN_FLIGHT = 48 << 20, // about a gigabyte of frames, results and encodings
};

static size_t depth_for(const Ring *ring, size_t pixels) {
    const size_t depth =
        PIXELS_IN_FLIGHT / pixels > LEAST_DEPTH ? PIXELS_IN_FLIGHT / pixels : LEAST_DEPTH;
    return depth < ring->capacity ? depth : ring->capacity;
}

static void decode_next(Ring *ring) {
    SharedFrame *frame = ring->first_to_decode;
    ring->first_to_decode = frame->next;
    pthread_mutex_unlock(&ring->lock);
    const double start = host_time_ms();
    source_frame_decode(&frame->source);
    pthread_mutex_lock(&ring->lock);
    ring->milliseconds[STEP_DECODE] += host_time_ms() - start;
    if (!frame->source.failed) {
        const Input *input = &frame->source.input;
        const size_t pixels = input->image.width * input->image.height;
        ring->depth = depth_for(ring, pixels ? pixels : input->keypoints.descriptors.size + 1);
    }
    frame->decoded = true;
    ring_release(ring, frame);
}

static void fail_item(Place *place) {
    place->failed = true;
    error_prefix(&place->error, place->item.inputs[0]->name);
}

static void encode_next(Ring *ring) {
    const Pipeline *pipeline = &ring->pipeline;
    Place *place = ring_place(ring, ring->handed_out++);
    pthread_mutex_unlock(&ring->lock);
    const double start = host_time_ms();
    if (pipeline->finish && !place->failed &&
        !pipeline->finish(pipeline->tool, &place->item, &place->error))
        fail_item(place);
    for (size_t i = 0; i < pipeline->destination_count && !place->failed; i++) {
        Encoding *encoding = &place->encodings[i];
        encoding->destination = i;
        encoding->format = pipeline->destinations[i].format;
        encoding->header.size = encoding->body.size = 0;
        if (!pipeline->encode(pipeline->tool, &place->item, encoding, &place->error))
            fail_item(place);
    }
    pthread_mutex_lock(&ring->lock);
    ring->milliseconds[STEP_ENCODE] += host_time_ms() - start;
    place->encoded = true;
}

// Encoding goes first, because it frees places.
static void *codec_main(void *argument) {
    Ring *ring = argument;
    pthread_mutex_lock(&ring->lock);
    while (!ring->stopping) {
        if (ring->handed_out < ring->computed) {
            encode_next(ring);
        } else if (ring->first_to_decode) {
            decode_next(ring);
        } else {
            ring_wait(ring);
            continue;
        }
        pthread_cond_broadcast(&ring->changed);
    }
    pthread_mutex_unlock(&ring->lock);
    return NULL;
}

static bool wait_for_decoded(Ring *ring) {
    while (!ring->stopping) {
        const Place *place = ring_place(ring, ring->computed);
        if (ring->computed < ring->listed && place->frames[0]->decoded &&
            place->frames[place->item.input_count - 1]->decoded)
            return true;
        ring_wait(ring);
    }
    return false;
}

static void check_inputs(Place *place, bool any_sizes) {
    const SourceFrame *first = &place->frames[0]->source;
    const SourceFrame *last = &place->frames[place->item.input_count - 1]->source;
    const Image *a = &first->input.image, *b = &last->input.image;
    place->failed |= first->failed || last->failed;
    if (!place->failed && !any_sizes && (a->width != b->width || a->height != b->height)) {
        place->failed = true;
        error_format(&place->error, "%s: its size %zux%zu differs from the %zux%zu of %s",
                     last->name, b->width, b->height, a->width, a->height, first->name);
    }
}

static void compute_all(Ring *ring) {
    const Pipeline *pipeline = &ring->pipeline;
    bool last_failed = false;
    while (wait_for_decoded(ring)) {
        Place *place = ring_place(ring, ring->computed);
        pthread_mutex_unlock(&ring->lock);
        const double start = host_time_ms();
        place->failed |= pipeline->stateful && last_failed && place->item.position > 0;
        check_inputs(place, pipeline->any_sizes);
        if (!place->failed && !pipeline->compute(pipeline->tool, &place->item, &place->error))
            fail_item(place);
        last_failed = place->failed;
        pthread_mutex_lock(&ring->lock);
        ring->milliseconds[STEP_COMPUTE] += host_time_ms() - start;
        ring->computed++;
        pthread_cond_broadcast(&ring->changed);
    }
}

Pipeline pipeline_for(const Invocation *invocation) {
    return (Pipeline){.operands = invocation->operands,
                      .operand_count = invocation->operand_count,
                      .threads = (size_t)invocation->threads,
                      .destinations = {{invocation->output, invocation->format}},
                      .destination_count = 1};
}

bool pipeline_check_stdin(const Pipeline *pipeline, Error *error) {
    size_t uses = 0;
    for (size_t i = 0; i < PIPELINE_MAX_SIDE_INPUTS; i++)
        uses += pipeline->side_inputs[i] && strcmp(pipeline->side_inputs[i], "-") == 0;
    for (size_t i = 0; i < pipeline->operand_count; i++)
        uses += strcmp(pipeline->operands[i], "-") == 0;
    return uses <= 1 || error_set(error, "two inputs cannot both come from stdin (-)");
}

static bool check_usage(Ring *ring, Error *error) {
    const Pipeline *pipeline = &ring->pipeline;
    for (size_t i = 0; i < pipeline->destination_count; i++) {
        if (!sink_start(ring->sinks, pipeline, i, error))
            return false;
        const Sink *sink = &ring->sinks[i];
        for (const Sink *other = ring->sinks; other < sink; other++)
            if (!(sink->kind.by_axis && other->kind.by_axis) &&
                outputs_clash(sink->pattern, other->pattern))
                return error_set(error, "two outputs are both %s", sink->pattern);
    }
    return pipeline_check_stdin(pipeline, error);
}

static Ring *ring_create(const Pipeline *pipeline, Error *error) {
    const size_t capacity = pipeline->frugal ? 1 : 2 * pipeline->threads + LEAST_DEPTH;
    Ring *ring = memory_allocate(1, sizeof(Ring) + capacity * sizeof(Place), error);
    if (!ring)
        return NULL;
    ring->pipeline = *pipeline;
    ring->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    ring->changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    ring->places = (Place *)(ring + 1);
    ring->capacity = capacity;
    ring->depth = depth_for(ring, IMAGE_MAX_PIXELS);
    const bool zipped = pipeline->grouping == GROUP_ZIPPED;
    ring->sources[0] = (FrameSource){.operands = pipeline->operands,
                                     .operand_count = zipped ? 1 : pipeline->operand_count,
                                     .content = pipeline->content,
                                     .reader = pipeline->opened,
                                     .tells_alone = pipeline->tells_alone};
    if (zipped)
        ring->sources[1] = (FrameSource){.operands = pipeline->operands + 1,
                                         .operand_count = 1,
                                         .content = pipeline->partner_content};
    return ring;
}

static void ring_destroy(Ring *ring) {
    for (size_t i = 0; i < ITEM_MAX_INPUTS; i++)
        frame_source_close(&ring->sources[i]);
    for (Place *place = ring->places; place < ring->places + ring->capacity; place++) {
        buffer_free(&place->item.records);
        for (size_t i = 0; i < ITEM_MAX_RESULTS; i++)
            image_free(&place->item.results[i]);
        for (size_t i = 0; i < PIPELINE_MAX_DESTINATIONS; i++) {
            buffer_free(&place->encodings[i].header);
            buffer_free(&place->encodings[i].body);
        }
    }
    while (ring->newest_frame) {
        SharedFrame *frame = ring->newest_frame;
        ring->newest_frame = frame->older;
        source_frame_free(&frame->source);
        free(frame);
    }
    free(ring);
}

// Returns whether the lister has ended: it is left behind while it waits for a silent pipe.
static bool run_threads(Ring *ring, pthread_t *threads, size_t count) {
    const Pipeline *pipeline = &ring->pipeline;
    Error error;
    size_t started = 0;
    int refusal = 0;
    while (started < count && refusal == 0) {
        void *(*body)(void *) = started == 0   ? lister_main
                                : started == 1 ? committer_main
                                               : codec_main;
        refusal = pthread_create(&threads[started], NULL, body, ring);
        started += refusal == 0;
    }
    const bool ready = refusal != 0
                           ? error_set(&error, "cannot start a thread: %s", strerror(refusal))
                           : !pipeline->start || pipeline->start(pipeline->tool, &error);
    if (!ready)
        report_error("%s", error.text);

    pthread_mutex_lock(&ring->lock);
    if (!ready)
        ring_stop(ring, EXIT_FAILURE);
    compute_all(ring);
    const bool lister_ends = !ring->lister_reading;
    pthread_mutex_unlock(&ring->lock);
    for (size_t i = lister_ends ? 0 : 1; i < started; i++)
        pthread_join(threads[i], NULL);
    return lister_ends;
}

int pipeline_run(const Pipeline *pipeline) {
    static Ring *ring; // static, so that one left with its lister does not count as a leak
    Error error;
    const size_t thread_count = pipeline->threads + 2;
    pthread_t *threads = memory_allocate(thread_count, sizeof *threads, &error);
    ring = threads ? ring_create(pipeline, &error) : NULL;
    if (!ring) {
        report_error("%s", error.text);
        free(threads);
        return EXIT_FAILURE;
    }
    bool lister_ended = true;
    if (check_usage(ring, &error)) {
        lister_ended = run_threads(ring, threads, thread_count);
        const double *spent = ring->milliseconds;
        report_detail(
            "%zu items; ms over all threads: decode %.1f, compute %.1f, encode %.1f, write %.1f",
            ring->committed, spent[STEP_DECODE], spent[STEP_COMPUTE], spent[STEP_ENCODE],
            spent[STEP_WRITE]);
    } else {
        report_error("%s", error.text);
        ring->status = EXIT_USAGE;
    }
    const int status = ring->status;
    for (size_t i = 0; i < pipeline->destination_count; i++)
        sink_free(&ring->sinks[i]);
    if (lister_ended)
        ring_destroy(ring);
    free(threads);
    return status;
}
