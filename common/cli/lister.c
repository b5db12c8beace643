// The pipeline's first thread: walks the items, cuts streams into frames, and gives each item that
// is wanted its place. Files of one frame are left for the codec threads to read.
#include "common/base/host.h"
#include "common/cli/ring.h"

#include <stdlib.h>

typedef struct {
    Ring *ring;
    ItemWalk walk;
    Stream streams[ITEM_MAX_INPUTS];        // of counted files
    SharedFrame *first_held, **end_of_held; // frames that this item or a later one may need
    size_t serial;
    int status;
    Error error;
} Lister;

static SharedFrame *hold_new_frame(Lister *lister, size_t operand, size_t index) {
    Ring *ring = lister->ring;
    pthread_mutex_lock(&ring->lock);
    SharedFrame *frame = ring_take_frame(ring, &lister->error);
    pthread_mutex_unlock(&ring->lock);
    if (!frame) {
        lister->status = EXIT_FAILURE;
        return NULL;
    }
    char room[PATH_MAX];
    frame->ref = (FrameRef){.operand = operand, .index = index};
    source_frame_reset(&frame->source, catalogue_path(&ring->catalogue, frame->ref, room),
                       catalogue_place_in_file(&ring->catalogue, frame->ref),
                       catalogue_content(&ring->catalogue, operand));
    frame->source.input.serial = ++lister->serial;
    *lister->end_of_held = frame;
    lister->end_of_held = &frame->later;
    return frame;
}

// Returns whether the run goes on.
static bool set_waiting(Ring *ring, bool waiting, double milliseconds) {
    pthread_mutex_lock(&ring->lock);
    const bool goes_on = !ring->stopping;
    ring->lister_waits_for_input = waiting && goes_on;
    ring->timing.milliseconds[STEP_READ] += milliseconds;
    pthread_mutex_unlock(&ring->lock);
    return goes_on;
}

static bool pull_live_frame(void *context, size_t operand) {
    Lister *lister = context;
    Ring *ring = lister->ring;
    if (!set_waiting(ring, true, 0))
        return false;
    const double start = host_time_ms();
    Stream *stream = live_input_next(&ring->live, operand);
    SharedFrame *frame = stream ? hold_new_frame(lister, operand, stream->next) : NULL;
    if (frame) {
        stream_take(stream, &frame->source);
        catalogue_count_frame(&ring->catalogue, stream);
    }
    return set_waiting(ring, false, host_time_ms() - start) && lister->status == EXIT_SUCCESS;
}

// The frames from `keep_from` on are held for later items.
static SharedFrame *read_up_to(Lister *lister, FrameRef ref, size_t keep_from) {
    const Catalogue *catalogue = &lister->ring->catalogue;
    Stream *stream = &lister->streams[catalogue_side(catalogue, ref.operand)];
    const double start = host_time_ms();
    if (!stream->open || stream->operand != ref.operand) {
        stream_open(stream, ref.operand, catalogue->pipeline->operands[ref.operand],
                    catalogue_content(catalogue, ref.operand), NULL);
        if (stream->reader)
            reader_defer_samples(stream->reader);
    }
    while (stream->next < keep_from)
        stream_skip(stream);
    SharedFrame *frame = NULL;
    while (stream->next <= ref.index && (frame = hold_new_frame(lister, ref.operand, stream->next)))
        stream_take(stream, &frame->source);
    set_waiting(lister->ring, false, host_time_ms() - start);
    return frame;
}

static SharedFrame *find_frame(Lister *lister, FrameRef ref, size_t keep_from) {
    const Catalogue *catalogue = &lister->ring->catalogue;
    for (SharedFrame *frame = lister->first_held; frame; frame = frame->later)
        if (frame->ref.operand == ref.operand && frame->ref.index == ref.index)
            return frame;
    const OperandKind kind = catalogue->operands[ref.operand].kind;
    if (kind == OPERAND_STREAM)
        return read_up_to(lister, ref, keep_from);
    SharedFrame *frame = hold_new_frame(lister, ref.operand, ref.index);
    if (!frame)
        return NULL;
    frame->source.unread = true;
    frame->source.input.alone = frame->source.content == CONTENT_KEYPOINTS && kind == OPERAND_FILE;
    const char *fault = catalogue_fault(catalogue, ref);
    if (fault) {
        error_format(&frame->source.error, "%s", fault);
        source_frame_fail(&frame->source);
    }
    return frame;
}

static size_t earlier_input(const Pipeline *pipeline, const ItemRef *item) {
    return pipeline->backward ? item->count - 1 : 0;
}

static bool find_frames(Lister *lister, const ItemRef *item, SharedFrame **frames) {
    const Pipeline *pipeline = &lister->ring->pipeline;
    const size_t earlier = earlier_input(pipeline, item), later = item->count - 1 - earlier;
    const size_t keep_from = item->frames[earlier].index;
    frames[earlier] = find_frame(lister, item->frames[earlier], keep_from);
    if (frames[earlier] && later != earlier)
        frames[later] = find_frame(lister, item->frames[later], keep_from);
    if (!frames[earlier] || !frames[later])
        return false;
    if (pipeline->tells_alone && item->index == 0)
        frames[0]->source.input.alone =
            pipeline->operand_count == 1 && !item_walk_has_frame(&lister->walk, 0, 1);
    return true;
}

// Only the later frame of a consecutive pair is needed again.
static void release_passed_frames(Lister *lister, const ItemRef *item) {
    Ring *ring = lister->ring;
    const Pipeline *pipeline = &ring->pipeline;
    const size_t earlier = earlier_input(pipeline, item);
    const FrameRef last =
        item->frames[pipeline->grouping == GROUP_CONSECUTIVE ? earlier : item->count - 1 - earlier];
    pthread_mutex_lock(&ring->lock);
    SharedFrame **at = &lister->first_held;
    for (SharedFrame *frame; (frame = *at);) {
        if (frame->ref.operand > last.operand ||
            (frame->ref.operand == last.operand && frame->ref.index > last.index)) {
            at = &frame->later;
        } else {
            *at = frame->later;
            ring_release_frame(ring, frame);
        }
    }
    lister->end_of_held = at;
    pthread_mutex_unlock(&ring->lock);
}

// Returns with the lock, and false where the run is over.
static bool wait_for_room(Ring *ring) {
    pthread_mutex_lock(&ring->lock);
    while (!ring->stopping && ring->listed - ring->committed >= ring->depth)
        pthread_cond_wait(&ring->has_room, &ring->lock);
    return !ring->stopping;
}

static bool describe_item(Lister *lister, const ItemRef *ref, SharedFrame **frames, Place *place) {
    const Ring *ring = lister->ring;
    Item *item = &place->item;
    item->index = ref->index;
    item->position = ref->position;
    item->input_count = ref->count;
    item->ends_run = false;
    for (size_t i = 0; i < ref->count; i++) {
        place->frames[i] = frames[i];
        item->inputs[i] = &frames[i]->source.input;
        item->frame_numbers[i] = ref->frames[i].number;
    }
    place->origin = ring->schedule.files.origin;
    place->computed = place->encoded = false;
    place->failed = ref->flaw != FLAW_NONE;
    *place->error.text = '\0';
    if (place->failed)
        item_explain_flaw(&ring->catalogue, ref, &place->error);
    for (size_t i = 0; i < ring->pipeline.destination_count; i++) {
        const Buffer *name = &ring->schedule.files.names[i];
        place->names[i].size = 0;
        place->written[i] = false;
        if (!buffer_append(&place->names[i], name->data, name->size, &lister->error)) {
            lister->status = EXIT_FAILURE;
            return false;
        }
    }
    return true;
}

static void enter_place(Ring *ring, Place *place) {
    for (size_t i = 0; i < place->item.input_count; i++) {
        SharedFrame *frame = place->frames[i];
        frame->holders++;
        if (frame->queued)
            continue;
        frame->queued = true;
        frame->first_turn = ring->listed;
        queue_push_back(&ring->to_decode, &frame->link);
    }
    ring->turns[ring->listed++ % ring->capacity] = place;
    pthread_cond_signal(&ring->has_work);
    pthread_cond_broadcast(&ring->has_decoded); // earlier items may have brought all its frames
}

static bool list_item(Lister *lister, const ItemRef *item) {
    Ring *ring = lister->ring;
    SharedFrame *frames[ITEM_MAX_INPUTS] = {0};
    if (!find_frames(lister, item, frames))
        return false;
    Place *place = wait_for_room(ring) ? ring_take_place(ring) : NULL;
    const bool listed = place && describe_item(lister, item, frames, place);
    if (listed)
        enter_place(ring, place);
    pthread_mutex_unlock(&ring->lock);
    return listed;
}

// A frugal run reads nothing while an item is under way.
static bool may_walk_on(Ring *ring) {
    if (!ring->pipeline.frugal)
        return true;
    const bool goes_on = wait_for_room(ring);
    pthread_mutex_unlock(&ring->lock);
    return goes_on;
}

static void list_all(Lister *lister) {
    Ring *ring = lister->ring;
    size_t listed = 0;
    for (ItemRef item; may_walk_on(ring) && item_walk_next(&lister->walk, &item);) {
        bool wanted = false;
        lister->status = schedule_judge(&ring->schedule, &item, &wanted, &lister->error);
        if (lister->status != EXIT_SUCCESS || (wanted && !list_item(lister, &item)))
            return;
        release_passed_frames(lister, &item);
        listed += wanted;
        if (wanted && (listed == ring->total || ring->pipeline.first_only))
            return;
    }
}

void *lister_main(void *argument) {
    Ring *ring = argument;
    Lister lister = {.ring = ring, .end_of_held = &lister.first_held};
    lister.walk =
        (ItemWalk){.catalogue = &ring->catalogue, .pull = pull_live_frame, .context = &lister};
    list_all(&lister);
    for (size_t i = 0; i < ITEM_MAX_INPUTS; i++)
        stream_close(&lister.streams[i]);
    pthread_mutex_lock(&ring->lock);
    ring->listing_done = true;
    ring->listing_status = lister.status;
    ring->listing_error = lister.error;
    pthread_cond_signal(&ring->has_encoded);
    pthread_mutex_unlock(&ring->lock);
    return NULL;
}
