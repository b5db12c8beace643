#include "common/batch/ring.h"

#include "common/base/host.h"
#include "common/base/memory.h"
#include "common/base/thread.h"
#include "common/cli/report.h"

#include <stdlib.h>

enum {
    LEAST_DEPTH = 2,
    WEIGHT_IN_FLIGHT = 48 << 20, // pixels: about a gigabyte of frames, results and encodings
    MOST_SHORTAGES = 8,          // items in a row that run out of memory; one may just be too large
};

enum { FEEDER, COMMITTER, FIRST_CODEC };

size_t ring_most_workers(const Batch *batch) {
    const size_t threads = (size_t)batch->invocation.threads;
    if (!batch->worker.copies || batch->chained || batch->most_in_flight > 0)
        return 1;
    return threads < BATCH_MAX_WORKERS ? threads : BATCH_MAX_WORKERS;
}

// Enough to keep all threads busy.
static size_t depth_wanted(const Batch *batch, size_t workers) {
    if (batch->most_in_flight > 0)
        return batch->most_in_flight;
    return 2 * (size_t)batch->invocation.threads + LEAST_DEPTH +
           (workers > 1 ? workers * LONGEST_RUN : 0);
}

static void fit_depth(Ring *ring) {
    const size_t wanted = depth_wanted(&ring->batch, ring->workers);
    const size_t fitting = WEIGHT_IN_FLIGHT / ring->weight;
    const size_t allowed = fitting > LEAST_DEPTH ? fitting : LEAST_DEPTH;
    const size_t depth = wanted < allowed ? wanted : allowed;
    if (depth > ring->depth)
        pthread_cond_signal(&ring->has_room);
    ring->depth = depth;
}

void ring_set_workers(Ring *ring, size_t count) {
    ring->workers = count;
    ring->most_workers_seen = count > ring->most_workers_seen ? count : ring->most_workers_seen;
    fit_depth(ring);
}

Ring *ring_create(const Batch *batch, Error *error) {
    const size_t capacity = depth_wanted(batch, ring_most_workers(batch));
    Ring *ring =
        memory_allocate(1, sizeof(Ring) + capacity * (sizeof(Slot) + sizeof(Slot *)), error);
    if (!ring)
        return NULL;
    ring->batch = *batch;
    ring->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    ring->has_room = ring->has_work = ring->has_decoded = ring->has_encoded =
        (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    ring->slots = (Slot *)(ring + 1);
    ring->turns = (Slot **)(ring->slots + capacity);
    ring->capacity = capacity;
    ring->weight = IMAGE_MAX_PIXELS;
    ring_set_workers(ring, 1);
    return ring;
}

void ring_destroy(Ring *ring) {
    plan_free(&ring->plan);
    for (size_t i = 0; i < ring->slots_made; i++)
        item_free_storage(&ring->slots[i].item);
    free(ring->threads);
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

void ring_hand_on(Ring *ring, Slot *slot) {
    slot->computed = true;
    queue_push_back(&ring->to_encode, &slot->link);
    pthread_cond_signal(&ring->has_work);
}

void ring_fail_item(Item *item) {
    item->failed = true;
    error_prefix(&item->error, item->inputs[0]->name);
}

// The feeder. It alone takes and frees slots and frames, so the inputs need no lock.

// Like frames, slots are made up to what the depth can use, and then used in turn. Among light
// frames, storage for a heavy one would in time be left in every slot.
static Slot *take_slot(Ring *ring, size_t depth, size_t committed, size_t *freed, Queue *spares) {
    Inputs *inputs = ring->batch.inputs;
    const size_t most_weight =
        ring->slots_made > LEAST_DEPTH ? WEIGHT_IN_FLIGHT / ring->slots_made : SIZE_MAX;
    inputs_size_pool(inputs, depth, most_weight);
    for (; *freed < committed; ++*freed) {
        Slot *slot = ring_slot(ring, *freed);
        if (input_frame_weight(slot->item.inputs[0]) > most_weight)
            item_free_storage(&slot->item);
        inputs_release(inputs, slot->item.inputs, slot->item.input_count);
        (ring->slots_made > depth ? queue_push_front : queue_push_back)(spares, &slot->link);
    }
    return ring->slots_made < depth ? &ring->slots[ring->slots_made++] : queue_pop(spares);
}

static void enter_slot(Ring *ring, Slot *slot) {
    slot->computed = slot->encoded = false;
    for (size_t i = 0; i < slot->item.input_count; i++) {
        InputFrame *frame = slot->item.inputs[i];
        if (frame->queued)
            continue;
        frame->queued = true;
        frame->first_turn = ring->fed;
        queue_push_back(&ring->to_decode, &frame->link);
    }
    ring->turns[ring->fed++ % ring->capacity] = slot;
    pthread_cond_signal(&ring->has_work);
    pthread_cond_broadcast(&ring->has_decoded); // earlier items may have brought all its frames
}

static void *feed(void *argument) {
    Ring *ring = argument;
    Queue spares = {0};
    size_t freed = 0;
    Error error;
    bool ok = true;
    pthread_mutex_lock(&ring->lock);
    for (bool found = true; ok && found && !ring->stopping;) {
        if (ring->fed - ring->committed >= ring->depth) {
            pthread_cond_wait(&ring->has_room, &ring->lock);
            continue;
        }
        const size_t depth = ring->depth, committed = ring->committed;
        ring->feeder_reads = inputs_have_pipe(ring->batch.inputs);
        pthread_mutex_unlock(&ring->lock);
        const double start = host_time_ms();
        Slot *slot = take_slot(ring, depth, committed, &freed, &spares);
        Item *item = &slot->item;
        ok = plan_next(&ring->plan, item, &found, &error) &&
             (!found ||
              inputs_take(ring->batch.inputs, item->refs, item->input_count, item->inputs, &error));
        const double spent = host_time_ms() - start;
        pthread_mutex_lock(&ring->lock);
        ring->milliseconds[STEP_READ] += spent;
        ring->feeder_reads = false;
        if (ok && found)
            enter_slot(ring, slot);
    }
    ring->feeding_done = true;
    ring->feeding_failed = !ok;
    if (!ok)
        ring->feeding_error = error;
    pthread_cond_signal(&ring->has_encoded);
    pthread_mutex_unlock(&ring->lock);
    return NULL;
}

// The codec threads.

// Items that were fed while frames were light wait their turn once they prove heavy.
static bool may_decode(const Ring *ring) {
    const InputFrame *frame = (const InputFrame *)ring->to_decode.first;
    return frame && frame->first_turn - ring->committed < ring->depth;
}

// One thread is woken at a time, and wakes the next.
static void unlock_for_work(Ring *ring) {
    if (ring->to_encode.first || may_decode(ring))
        pthread_cond_signal(&ring->has_work);
    pthread_mutex_unlock(&ring->lock);
}

static void decode_next(Ring *ring) {
    InputFrame *frame = queue_pop(&ring->to_decode);
    unlock_for_work(ring);
    const double start = host_time_ms();
    input_frame_decode(frame, ring->batch.invocation.resume);
    const double end = host_time_ms();
    pthread_mutex_lock(&ring->lock);
    ring->milliseconds[STEP_DECODE] += end - start;
    if (!frame->failed) {
        ring->weight = input_frame_weight(frame);
        fit_depth(ring);
    }
    frame->decoded = true;
    pthread_cond_broadcast(&ring->has_decoded);
}

static void encode_next(Ring *ring) {
    const Batch *batch = &ring->batch;
    Slot *slot = queue_pop(&ring->to_encode);
    Item *item = &slot->item;
    unlock_for_work(ring);
    const double start = host_time_ms();
    for (size_t i = 0; i < batch->output_count; i++) {
        Encoding *encoding = &item->encodings[i];
        encoding->output = i;
        encoding->format = batch->outputs[i].format;
        encoding->header.size = encoding->body.size = 0;
        encoding->only_marks_place = encoding->written = false;
        if (!item->failed && !batch->encode(batch->tool, item, encoding, &item->error))
            ring_fail_item(item);
    }
    const double encoded = host_time_ms();
    for (size_t i = 0; i < batch->output_count && !item->failed; i++)
        if (output_mode(&batch->outputs[i]) == OUTPUT_FILE_PER_ITEM)
            writer_write_alone(&item->encodings[i], batch->invocation.resume);
    const double end = host_time_ms();
    pthread_mutex_lock(&ring->lock);
    ring->milliseconds[STEP_ENCODE] += encoded - start;
    ring->milliseconds[STEP_WRITE] += end - encoded;
    slot->encoded = true;
    if (slot == ring_slot(ring, ring->committed))
        pthread_cond_signal(&ring->has_encoded);
}

// Encoding goes first, because it frees slots.
static void *run_codecs(void *argument) {
    Ring *ring = argument;
    pthread_mutex_lock(&ring->lock);
    while (!ring->stopping) {
        if (ring->to_encode.first)
            encode_next(ring);
        else if (may_decode(ring))
            decode_next(ring);
        else
            pthread_cond_wait(&ring->has_work, &ring->lock);
    }
    pthread_mutex_unlock(&ring->lock);
    return NULL;
}

// The committer.

typedef struct {
    Fingerprint last_item;
    size_t shortages;
    bool has_failed, must_stop;
} Outcome;

// A bad frame is named once, though two items need it, and explains the item's failure.
static void report_item(const Item *item, Outcome *outcome) {
    const Error *cause = &item->error;
    for (size_t i = 0; i < item->input_count; i++) {
        InputFrame *frame = item->inputs[i];
        if (frame->failed && !frame->reported)
            report_error("%s", frame->error.text);
        frame->reported = true;
        cause = frame->failed ? &frame->error : cause;
    }
    if (cause == &item->error && *cause->text)
        report_error("%s", cause->text);
    outcome->has_failed = true;
    outcome->shortages = cause->kind == ERROR_MEMORY ? outcome->shortages + 1 : 0;
    outcome->must_stop = cause->kind == ERROR_FATAL || outcome->shortages == MOST_SHORTAGES;
    if (outcome->shortages == MOST_SHORTAGES)
        report_error("giving up, as %d items in a row ran out of memory", MOST_SHORTAGES);
}

static void commit_item(Ring *ring, const Item *item, Outcome *outcome) {
    const Batch *batch = &ring->batch;
    const Fingerprint frames[] = {item->inputs[0]->fingerprint,
                                  item->inputs[item->input_count - 1]->fingerprint};
    outcome->last_item = item_fingerprint(batch, item, frames, outcome->last_item);
    if (item->failed)
        report_item(item, outcome);
    else
        outcome->shortages = 0;
    if (!item->failed && batch->commit)
        batch->commit(batch->tool, item);
    for (size_t i = 0; i < batch->output_count && !outcome->must_stop; i++) {
        Error error;
        if (writer_put(&ring->writers[i], item, outcome->last_item, &error))
            continue;
        report_error("%s", error.text);
        outcome->has_failed = true;
        outcome->must_stop = error.kind == ERROR_FATAL;
    }
}

static bool finish_outputs(Ring *ring, bool all_sound, Error *error) {
    const Batch *batch = &ring->batch;
    Buffer ending = {0};
    bool ok = !batch->conclude || !all_sound || batch->conclude(batch->tool, &ending, error);
    for (size_t i = 0; ok && i < batch->output_count; i++, ending.size = 0)
        ok = writer_finish(&ring->writers[i], &ending, error);
    buffer_free(&ending);
    return ok;
}

static void *commit(void *argument) {
    Ring *ring = argument;
    Progress progress = {.total = ring->total};
    Outcome outcome = {0};
    pthread_mutex_lock(&ring->lock);
    while (!ring->stopping && !(ring->feeding_done && ring->committed == ring->fed)) {
        const Slot *slot = ring->committed < ring->fed ? ring_slot(ring, ring->committed) : NULL;
        if (!slot || !slot->encoded) {
            pthread_cond_wait(&ring->has_encoded, &ring->lock);
            continue;
        }
        pthread_mutex_unlock(&ring->lock);
        const double start = host_time_ms();
        commit_item(ring, &slot->item, &outcome);
        report_progress(&progress);
        const double end = host_time_ms();
        pthread_mutex_lock(&ring->lock);
        ring->milliseconds[STEP_COMMIT] += end - start;
        if (outcome.must_stop)
            ring_stop(ring, EXIT_FAILURE);
        ring->committed++;
        pthread_cond_signal(&ring->has_room);
        if (ring->to_decode.first)
            pthread_cond_signal(&ring->has_work);
    }
    int status = outcome.has_failed ? EXIT_FAILURE : EXIT_SUCCESS;
    Error error;
    if (!ring->stopping && ring->feeding_failed)
        status = report_failure(&ring->feeding_error);
    else if (!ring->stopping && !finish_outputs(ring, !outcome.has_failed, &error))
        status = report_failure(&error);
    ring_stop(ring, status);
    pthread_mutex_unlock(&ring->lock);
    report_progress_end();
    return NULL;
}

bool ring_start(Ring *ring, Error *error) {
    const Batch *batch = &ring->batch;
    const bool is_shard = batch->invocation.shard_count > 1 && ring->plan.item_count != 1;
    for (size_t i = 0; i < batch->output_count; i++)
        ring->writers[i] =
            (Writer){.batch = batch,
                     .output = i,
                     .record = ring->plan.records[i],
                     .is_part = is_shard && template_is_fixed(batch->outputs[i].fields)};
    ring->total = ring->plan.wanted_count;
    if (ring->total == 0 && !inputs_have_pipe(batch->inputs)) {
        ring->stopping = true;
        return true;
    }
    const size_t frames = ITEM_MAX_INPUTS * ring->total,
                 threads = (size_t)batch->invocation.threads;
    ring->codec_threads = frames > 0 && frames < threads ? frames : threads;
    ring->threads = memory_allocate(FIRST_CODEC + ring->codec_threads, sizeof(pthread_t), error);
    for (size_t i = 0; ring->threads && i < FIRST_CODEC + ring->codec_threads; i++) {
        if (!thread_start(&ring->threads[i], STACK_SMALL,
                          i == FEEDER      ? feed
                          : i == COMMITTER ? commit
                                           : run_codecs,
                          ring, error))
            return false;
        ring->threads_started++;
    }
    return ring->threads != NULL;
}

bool ring_join(Ring *ring) {
    pthread_mutex_lock(&ring->lock);
    const bool feeder_ends = !ring->feeder_reads;
    pthread_mutex_unlock(&ring->lock);
    for (size_t i = 0; i < ring->threads_started; i++) {
        if (i == FEEDER && !feeder_ends)
            pthread_detach(ring->threads[i]);
        else
            pthread_join(ring->threads[i], NULL);
    }
    for (size_t i = 0; i < ring->batch.output_count; i++)
        writer_free(&ring->writers[i]);
    temporary_files_yield_to_signal();
    return feeder_ends;
}
