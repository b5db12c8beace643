// What the pipeline's threads share. Items take their places in the ring in order, before their
// frames decode, and pass four marks in turn: listed, computed, given to an encoder, committed.
#pragma once

#include "common/cli/frame_source.h"
#include "common/cli/sink.h"

#include <pthread.h>

typedef struct SharedFrame {
    SourceFrame source;
    size_t holders; // items, the lister and the decoders
    bool decoded, reported;
    struct SharedFrame *next;  // among the frames to decode, or the spare ones
    struct SharedFrame *later; // among the frames that the lister keeps for a later partner
    struct SharedFrame *older; // among all frames
} SharedFrame;

typedef struct {
    Item item;
    SharedFrame *frames[ITEM_MAX_INPUTS];
    Encoding encodings[PIPELINE_MAX_DESTINATIONS];
    bool encoded, failed;
    Error error; // empty where a frame's or an earlier item's error is the cause
} Place;

typedef enum { STEP_DECODE, STEP_COMPUTE, STEP_ENCODE, STEP_WRITE, STEP_COUNT } Step;

typedef struct {
    Pipeline pipeline;
    FrameSource sources[ITEM_MAX_INPUTS];  // the lister's
    Sink sinks[PIPELINE_MAX_DESTINATIONS]; // the committer's

    pthread_mutex_t lock; // guards all below
    pthread_cond_t changed;
    Place *places;
    size_t capacity;
    size_t depth; // places in use at most: fewer where frames are large
    size_t listed, computed, handed_out, committed;
    SharedFrame *first_to_decode, *last_to_decode, *spare_frames, *newest_frame;
    size_t frames_made;
    bool lister_reading, listing_done, stopping;
    int status;
    double milliseconds[STEP_COUNT];
} Ring;

static inline Place *ring_place(const Ring *ring, size_t index) {
    return &ring->places[index % ring->capacity];
}

// These three need the lock.
static inline void ring_wait(Ring *ring) {
    pthread_cond_wait(&ring->changed, &ring->lock);
}

static inline void ring_stop(Ring *ring, int status) {
    ring->stopping = true;
    ring->status = status > ring->status ? status : ring->status;
    pthread_cond_broadcast(&ring->changed);
}

static inline void ring_release(Ring *ring, SharedFrame *frame) {
    if (frame && --frame->holders == 0) {
        frame->next = ring->spare_frames;
        ring->spare_frames = frame;
    }
}

// The bodies of the lister's and the committer's threads.
void *lister_main(void *ring);
void *committer_main(void *ring);
