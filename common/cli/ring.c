#include "common/cli/ring.h"

#include "common/base/memory.h"

#include <stdlib.h>

enum {
    LEAST_DEPTH = 2,
    PIXELS_IN_FLIGHT = 48 << 20, // about a gigabyte of frames, results and encodings
};

size_t ring_most_lanes(const Pipeline *pipeline) {
    if (!pipeline->widen || pipeline->stateful || pipeline->frugal)
        return 1;
    return pipeline->threads < PIPELINE_MAX_LANES ? pipeline->threads : PIPELINE_MAX_LANES;
}

// Enough to keep all threads busy.
static size_t depth_wanted(const Pipeline *pipeline, size_t lanes) {
    if (pipeline->frugal)
        return 1;
    return 2 * pipeline->threads + LEAST_DEPTH + (lanes > 1 ? lanes * LONGEST_RUN : 0);
}

static size_t depth_allowed(size_t pixels) {
    const size_t fitting = PIXELS_IN_FLIGHT / (pixels > 0 ? pixels : 1);
    return fitting > LEAST_DEPTH ? fitting : LEAST_DEPTH;
}

void ring_fit_depth(Ring *ring) {
    const size_t wanted = depth_wanted(&ring->pipeline, ring->lanes);
    const size_t allowed = depth_allowed(ring->pixels);
    const size_t depth = wanted < allowed ? wanted : allowed;
    if (depth > ring->depth)
        pthread_cond_signal(&ring->has_room);
    ring->depth = depth;
}

Ring *ring_create(const Pipeline *pipeline, Error *error) {
    const size_t capacity = depth_wanted(pipeline, ring_most_lanes(pipeline));
    Ring *ring =
        memory_allocate(1, sizeof(Ring) + capacity * (sizeof(Place) + sizeof(Place *)), error);
    if (!ring)
        return NULL;
    ring->pipeline = *pipeline;
    ring->schedule.pipeline = &ring->pipeline;
    ring->schedule.catalogue = ring->live.catalogue = &ring->catalogue;
    ring->schedule.outlets = ring->outlets;
    ring->live.opened = pipeline->opened;
    for (size_t i = 0; i < pipeline->destination_count; i++) {
        ring->sinks[i].pipeline = &ring->pipeline;
        ring->sinks[i].outlet = &ring->outlets[i];
    }
    ring->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    ring->has_room = ring->has_work = ring->has_decoded = ring->has_encoded =
        (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    ring->places = (Place *)(ring + 1);
    ring->turns = (Place **)(ring->places + capacity);
    ring->capacity = capacity;
    ring->pixels = IMAGE_MAX_PIXELS;
    ring->lanes = 1;
    ring_fit_depth(ring);
    return ring;
}

static void free_storage(Place *place) {
    buffer_free(&place->item.records);
    for (size_t i = 0; i < ITEM_MAX_RESULTS; i++)
        image_free(&place->item.results[i]);
    for (size_t i = 0; i < PIPELINE_MAX_DESTINATIONS; i++) {
        buffer_free(&place->names[i]);
        buffer_free(&place->encodings[i].header);
        buffer_free(&place->encodings[i].body);
    }
}

void ring_destroy(Ring *ring) {
    live_input_close(&ring->live);
    schedule_free(&ring->schedule);
    catalogue_free(&ring->catalogue);
    for (size_t i = 0; i < ring->places_made; i++)
        free_storage(&ring->places[i]);
    while (ring->newest_frame) {
        SharedFrame *frame = ring->newest_frame;
        ring->newest_frame = frame->older;
        source_frame_free(&frame->source);
        free(frame);
    }
    free(ring);
}

void ring_stop(Ring *ring, int status) {
    ring->stopping = true;
    ring->status = status > ring->status ? status : ring->status;
    pthread_cond_broadcast(&ring->has_room);
    pthread_cond_broadcast(&ring->has_work);
    pthread_cond_broadcast(&ring->has_decoded);
    pthread_cond_broadcast(&ring->has_encoded);
}

// Frames and places are made up to what the depth can use, and then used in turn. So memory peaks
// early in a run, whatever the threads' timing. After a fall in depth, the surplus lies idle.
static size_t frames_usable(const Ring *ring) {
    const Grouping grouping = ring->pipeline.grouping;
    if (ring->pipeline.frugal)
        return 0;
    const bool shared = grouping == GROUP_SINGLE || grouping == GROUP_CONSECUTIVE;
    return (ring->depth + 1) * (shared ? 1 : 2) + ring->pipeline.skip + 1;
}

static void put_aside(Queue *spares, Link *link, bool surplus) {
    (surplus ? queue_push_front : queue_push_back)(spares, link);
}

SharedFrame *ring_take_frame(Ring *ring, Error *error) {
    SharedFrame *frame =
        ring->frames_made < frames_usable(ring) ? NULL : queue_pop(&ring->spare_frames);
    if (!frame) {
        frame = memory_allocate(1, sizeof *frame, error);
        if (!frame)
            return NULL;
        frame->older = ring->newest_frame;
        ring->newest_frame = frame;
        ring->frames_made++;
    }
    frame->holders = 1;
    frame->queued = frame->decoded = frame->reported = false;
    frame->later = NULL;
    return frame;
}

Place *ring_take_place(Ring *ring) {
    return ring->places_made < ring->depth ? &ring->places[ring->places_made++]
                                           : queue_pop(&ring->spare_places);
}

// Among small frames, storage for a large one would in time be left in every place.
static bool is_outsize(const Ring *ring, const SharedFrame *frame) {
    const Image *image = &frame->source.input.image;
    return ring->places_made > depth_allowed(image->width * image->height);
}

void ring_release_frame(Ring *ring, SharedFrame *frame) {
    if (--frame->holders > 0)
        return;
    if (is_outsize(ring, frame))
        source_frame_free(&frame->source);
    put_aside(&ring->spare_frames, &frame->link, ring->frames_made > frames_usable(ring));
}

void ring_release_place(Ring *ring, Place *place) {
    if (is_outsize(ring, place->frames[0]))
        free_storage(place);
    for (size_t i = 0; i < place->item.input_count; i++)
        ring_release_frame(ring, place->frames[i]);
    put_aside(&ring->spare_places, &place->link, ring->places_made > ring->depth);
}

void place_fail(Place *place) {
    place->failed = true;
    error_prefix(&place->error, place->item.inputs[0]->name);
}
