// The bounded ring through which a run's threads pass its items. The feeder gives each item a slot,
// in order and before its frames decode. Codec threads decode, workers compute, codec threads
// encode, and the committer writes what items share and reports failures, in order again.
#pragma once

#include "common/batch/plan.h"
#include "common/batch/writer.h"

#include <pthread.h>

enum { LONGEST_RUN = 8 }; // of items that a worker takes at a time

typedef enum {
    STEP_START,  // counting the inputs, checking the names, and making the first worker
    STEP_READ,   // of streams, by the feeder, with any wait for a pipe
    STEP_DECODE, // with the reading of single files
    STEP_COMPUTE,
    STEP_ENCODE,
    STEP_WRITE,  // of an item's own files, by the codec threads
    STEP_COMMIT, // of shared files and streams, with any wait for a pipe
    STEP_COUNT,
} Step;

typedef struct {
    Link link; // among the slots to encode, or the spare ones
    Item item;
    bool computed, encoded;
} Slot;

typedef struct {
    Batch batch;
    Plan plan;                         // the feeder's, once it runs
    Writer writers[BATCH_MAX_OUTPUTS]; // the committer's
    size_t total;                      // items to do; 0 where that is not known
    pthread_t *threads;
    size_t codec_threads, threads_started;

    pthread_mutex_t lock; // guards all below
    pthread_cond_t has_room, has_work, has_decoded, has_encoded;
    Slot *slots, **turns; // `capacity` of each; an item's turn counts those fed before it
    size_t capacity, slots_made;
    size_t depth; // slots in use at most: fewer where frames are heavy
    size_t weight, workers, most_workers_seen;
    size_t fed, committed;
    Queue to_decode, to_encode;
    bool feeder_reads, feeding_done, feeding_failed, stopping;
    Error feeding_error; // ends the run after the items before it
    int status;
    double milliseconds[STEP_COUNT], compute_per_worker; // over all threads
} Ring;

// Copies the batch. The caller makes the plan.
Ring *ring_create(const Batch *batch, Error *error) MUST_CHECK;
void ring_destroy(Ring *ring);

// Starts all threads but the workers.
bool ring_start(Ring *ring, Error *error) MUST_CHECK;

// Waits for them, and discards what was not committed. Returns false where the feeder was left
// behind, waiting for a silent pipe: the ring and its inputs must then stay.
bool ring_join(Ring *ring);

size_t ring_most_workers(const Batch *batch);

// All that follow need the lock.
static inline Slot *ring_slot(const Ring *ring, size_t turn) {
    return ring->turns[turn % ring->capacity];
}

void ring_stop(Ring *ring, int status);
void ring_set_workers(Ring *ring, size_t count);

// Hands on a slot that is computed, or has failed.
void ring_hand_on(Ring *ring, Slot *slot);

// Marks the item as failed by its `error`, which gets the item's name.
void ring_fail_item(Item *item);
