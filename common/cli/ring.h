// What the pipeline's threads share. The lister gives each item a place in the ring, in order and
// before its frames decode. Codec threads decode, lanes compute, codec threads encode, and the
// committer frees the place, in order again.
#pragma once

#include "common/base/queue.h"
#include "common/cli/live_input.h"
#include "common/cli/schedule.h"
#include "common/cli/sink.h"
#include "common/cli/timing.h"

#include <pthread.h>

enum { LONGEST_RUN = 8 }; // of items that a lane takes at a time

typedef struct SharedFrame {
    Link link; // among the frames to decode, or the spare ones
    SourceFrame source;
    FrameRef ref;
    size_t holders;    // items and the lister
    size_t first_turn; // of the items that need it
    bool queued, decoded, reported;
    struct SharedFrame *later; // among the frames that the lister holds
    struct SharedFrame *older; // among all frames
} SharedFrame;

typedef struct {
    Link link; // among the places to encode, or the spare ones
    Item item;
    SharedFrame *frames[ITEM_MAX_INPUTS];
    Buffer names[PIPELINE_MAX_DESTINATIONS];
    uint64_t origin;
    Encoding encodings[PIPELINE_MAX_DESTINATIONS];
    bool written[PIPELINE_MAX_DESTINATIONS]; // by its encoding thread
    bool computed, encoded, failed;
    Error error; // empty where a frame's or an earlier item's error is the cause
} Place;

typedef struct {
    Pipeline pipeline;
    Outlet outlets[PIPELINE_MAX_DESTINATIONS];
    // The lister's, once it runs.
    Catalogue catalogue;
    Schedule schedule;
    LiveInput live;
    Sink sinks[PIPELINE_MAX_DESTINATIONS]; // the committer's
    size_t total;                          // items to do; 0 where that is not known

    pthread_mutex_t lock; // guards all below
    pthread_cond_t has_room, has_work, has_decoded, has_encoded;
    Place *places, **turns; // `capacity` of each; an item's turn counts those listed before it
    size_t capacity;
    size_t depth; // places in use at most: fewer where frames are large
    size_t pixels, lanes;
    size_t listed, committed;
    Queue to_decode, to_encode, spare_frames, spare_places;
    SharedFrame *newest_frame;
    size_t frames_made, places_made;
    bool lister_waits_for_input, listing_done, stopping;
    int status;
    int listing_status; // with `listing_error`, what ends the run after the listed items
    Error listing_error;
    Timing timing;
} Ring;

Ring *ring_create(const Pipeline *pipeline, Error *error) MUST_CHECK;
void ring_destroy(Ring *ring);

size_t ring_most_lanes(const Pipeline *pipeline);

// All that follow need the lock.
static inline Place *ring_place(const Ring *ring, size_t turn) {
    return ring->turns[turn % ring->capacity];
}

void ring_stop(Ring *ring, int status);

// After a change of `pixels` or `lanes`.
void ring_fit_depth(Ring *ring);

// The first is held once. The second needs fewer than `depth` places in use.
SharedFrame *ring_take_frame(Ring *ring, Error *error) MUST_CHECK;
Place *ring_take_place(Ring *ring);

void ring_release_frame(Ring *ring, SharedFrame *frame);
void ring_release_place(Ring *ring, Place *place);

// Marks the place's item as failed by `place->error`, which gets the item's name.
void place_fail(Place *place);

// The bodies of the threads; the last is for the caller's. None is called with the lock.
void *lister_main(void *ring);
void *codec_main(void *ring);
void *committer_main(void *ring);
void lanes_compute_all(Ring *ring);
