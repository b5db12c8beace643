// The pipeline's first thread: cuts the operands into frames and groups them into items.
// It holds the ring's lock except while it reads.
#include "common/base/memory.h"
#include "common/cli/report.h"
#include "common/cli/ring.h"

#include <stdlib.h>

static void begin_reading(Ring *ring) {
    ring->lister_reading = true;
    pthread_mutex_unlock(&ring->lock);
}

static void end_reading(Ring *ring) {
    pthread_mutex_lock(&ring->lock);
    ring->lister_reading = false;
}

static void give_up(Ring *ring, const Error *error) {
    if (!ring->stopping)
        report_error("%s", error->text);
    ring_stop(ring, EXIT_FAILURE);
}

static SharedFrame *take_spare_frame(Ring *ring) {
    SharedFrame *frame = ring->spare_frames;
    if (frame) {
        ring->spare_frames = frame->next;
    } else {
        Error error;
        frame = memory_allocate(1, sizeof *frame, &error);
        if (!frame) {
            give_up(ring, &error);
            return NULL;
        }
        frame->older = ring->newest_frame;
        ring->newest_frame = frame;
    }
    frame->holders = 1;
    frame->decoded = frame->reported = false;
    frame->next = frame->later = NULL;
    frame->source.input.serial = ++ring->frames_made;
    return frame;
}

// A frame to fill, held for the lister; NULL when there is no more to do.
static SharedFrame *claim_frame(Ring *ring) {
    while (ring->pipeline.frugal && !ring->stopping && ring->committed < ring->listed)
        ring_wait(ring);
    if (ring->stopping || (ring->pipeline.first_only && ring->listed > 0))
        return NULL;
    return take_spare_frame(ring);
}

static void queue_for_decoding(Ring *ring, SharedFrame *frame) {
    frame->holders++;
    *(ring->first_to_decode ? &ring->last_to_decode->next : &ring->first_to_decode) = frame;
    ring->last_to_decode = frame;
    pthread_cond_broadcast(&ring->changed);
}

// The source's next frame, held for the lister and queued for decoding, or NULL.
static SharedFrame *next_frame(Ring *ring, FrameSource *source) {
    SharedFrame *frame = claim_frame(ring);
    if (!frame)
        return NULL;
    begin_reading(ring);
    const bool found = frame_source_next(source, &frame->source);
    end_reading(ring);
    if (!found) {
        ring_release(ring, frame);
        return NULL;
    }
    queue_for_decoding(ring, frame);
    return frame;
}

// With a `fault`, the item only carries that error to its turn.
static void list_item(Ring *ring, SharedFrame *first, SharedFrame *second, size_t position,
                      const Error *fault) {
    while (!ring->stopping && ring->listed - ring->committed >= ring->depth)
        ring_wait(ring);
    if (ring->stopping)
        return;
    Place *place = ring_place(ring, ring->listed);
    Item *item = &place->item;
    item->index = ring->listed++;
    item->position = position;
    item->input_count = second ? 2 : 1;
    item->records.size = 0;
    place->frames[0] = first;
    place->frames[1] = second;
    for (size_t i = 0; i < item->input_count; i++) {
        place->frames[i]->holders++;
        item->inputs[i] = &place->frames[i]->source.input;
        item->frame_numbers[i] = place->frames[i]->source.number;
    }
    place->encoded = false;
    place->failed = fault != NULL;
    error_format(&place->error, "%s", fault ? fault->text : "");
    pthread_cond_broadcast(&ring->changed);
}

static void list_singles(Ring *ring) {
    for (SharedFrame *frame; (frame = next_frame(ring, ring->sources));) {
        list_item(ring, frame, NULL, frame->source.number, NULL);
        ring_release(ring, frame);
    }
}

static void list_motion(Ring *ring, SharedFrame *earlier, SharedFrame *later, size_t position) {
    const bool backward = ring->pipeline.backward;
    list_item(ring, backward ? later : earlier, backward ? earlier : later, position, NULL);
}

// The item holds the last frame, so that a stream which broke off there is reported as that.
static void list_short_sequence(Ring *ring, const SharedFrame *first, SharedFrame *last) {
    const size_t count = last->source.number + 1, step = ring->pipeline.skip + 1;
    Error fault;
    if (step == 1)
        error_format(&fault, "%s: only one frame; %s needs at least two", first->source.name,
                     ring->pipeline.any_sizes ? "a pair" : "motion");
    else
        error_format(&fault, "%s: only %zu frame%s; a step of %zu needs at least %zu",
                     first->source.name, count, count == 1 ? "" : "s", step, step + 1);
    list_item(ring, last, NULL, 0, &fault);
}

static SharedFrame *release_oldest(Ring *ring, SharedFrame *oldest) {
    SharedFrame *later = oldest->later;
    ring_release(ring, oldest);
    return later;
}

// Lists the sequence that starts with `oldest`, and returns the first frame of the next.
static SharedFrame *list_consecutive_sequence(Ring *ring, SharedFrame *oldest) {
    const size_t step = ring->pipeline.skip + 1;
    SharedFrame *newest = oldest, *frame;
    while ((frame = next_frame(ring, ring->sources)) && frame->source.number > 0) {
        newest->later = frame;
        newest = frame;
        if (newest->source.number >= step) {
            list_motion(ring, oldest, newest, oldest->source.number);
            oldest = release_oldest(ring, oldest);
        }
    }
    if (newest->source.number < step)
        list_short_sequence(ring, oldest, newest);
    while (oldest)
        oldest = release_oldest(ring, oldest);
    return frame;
}

static void list_consecutive(Ring *ring) {
    // A table that is the whole sequence cannot be meant as one frame.
    ring->sources->table.from_zero = ring->pipeline.operand_count == 1;
    for (SharedFrame *first = next_frame(ring, ring->sources); first;)
        first = list_consecutive_sequence(ring, first);
}

static void list_paired(Ring *ring) {
    for (SharedFrame *earlier = next_frame(ring, ring->sources); earlier;) {
        SharedFrame *later = next_frame(ring, ring->sources);
        const size_t number = earlier->source.number;
        const bool whole = later && later->source.number > 0;
        if (whole) {
            list_motion(ring, earlier, later, number / 2);
            ring_release(ring, later);
        } else if (number == 0) {
            list_short_sequence(ring, earlier, earlier);
        } else {
            Error fault;
            error_format(&fault, "%s: has no partner, as %zu frames do not make whole pairs",
                         earlier->source.name, number + 1);
            list_item(ring, earlier, NULL, number / 2, &fault);
        }
        ring_release(ring, earlier);
        earlier = whole ? next_frame(ring, ring->sources) : later;
    }
}

// With one file missing from a folder, every later pair would be wrong.
static bool enter_matching_sources(Ring *ring) {
    FrameSource *left = &ring->sources[0], *right = &ring->sources[1];
    begin_reading(ring);
    frame_source_enter(left);
    // Tables are written one after the other, so the first FIFO is read before the second is
    // opened.
    if (left->content == CONTENT_KEYPOINTS) {
        right->table.from_zero = frame_source_holds_several(left);
        left->table.from_zero = frame_source_holds_several(right);
    }
    frame_source_enter(right);
    end_reading(ring);
    const size_t left_count = folder_size(&left->folder), right_count = folder_size(&right->folder);
    if (left_count == 0 || right_count == 0 || left_count == right_count)
        return true;
    Error error;
    error_format(&error, "%s has %zu %s but %s has %zu", left->operands[0], left_count,
                 folder_noun(left->content), right->operands[0], right_count);
    give_up(ring, &error);
    return false;
}

static void list_zipped(Ring *ring) {
    bool more = enter_matching_sources(ring);
    for (size_t position = 0; more; position++) {
        SharedFrame *left = next_frame(ring, &ring->sources[0]);
        SharedFrame *right = next_frame(ring, &ring->sources[1]);
        // Judged by the sources, as a decoder may be writing to the frames.
        more = left && right && !ring->sources[0].broken && !ring->sources[1].broken;
        if (left && right) {
            list_item(ring, left, right, position, NULL);
        } else if (left || right) {
            Error fault;
            error_format(&fault, "%s: has no partner, as %s ends after %zu frame%s",
                         (left ? left : right)->source.name, ring->pipeline.operands[left ? 1 : 0],
                         position, position == 1 ? "" : "s");
            list_item(ring, left ? left : right, NULL, position, &fault);
        }
        ring_release(ring, left);
        ring_release(ring, right);
    }
}

// Nothing is read here, so the files of many pairs load at once and a bad one fails its pair alone.
static void list_named_pairs(Ring *ring) {
    const Pipeline *pipeline = &ring->pipeline;
    bool more = true;
    for (size_t position = 0; more && position < pipeline->operand_count / 2; position++) {
        SharedFrame *frames[2];
        for (size_t i = 0; i < 2; i++) {
            frames[i] = claim_frame(ring);
            if (!frames[i])
                continue;
            source_frame_defer(&frames[i]->source, pipeline->operands[2 * position + i],
                               ring->sources[i].content, position);
            queue_for_decoding(ring, frames[i]);
        }
        more = frames[0] && frames[1];
        if (more)
            list_item(ring, frames[0], frames[1], position, NULL);
        ring_release(ring, frames[0]);
        ring_release(ring, frames[1]);
    }
}

void *lister_main(void *argument) {
    Ring *ring = argument;
    pthread_mutex_lock(&ring->lock);
    if (ring->pipeline.grouping == GROUP_SINGLE)
        list_singles(ring);
    else if (ring->pipeline.grouping == GROUP_CONSECUTIVE)
        list_consecutive(ring);
    else if (ring->pipeline.grouping == GROUP_PAIRED)
        list_paired(ring);
    else if (ring->pipeline.grouping == GROUP_LISTED)
        list_named_pairs(ring);
    else
        list_zipped(ring);
    ring->listing_done = true;
    pthread_cond_broadcast(&ring->changed);
    pthread_mutex_unlock(&ring->lock);
    return NULL;
}
