#include "common/batch/items.h"

#include <stdlib.h>

static bool next_frame(ItemWalk *walk, FrameRef *frame) {
    Inputs *inputs = walk->batch->inputs;
    const size_t operand_count = inputs_operand_count(inputs);
    FrameRef *next = &walk->next;
    while (next->operand < operand_count && !inputs_has_frame(inputs, next->operand, next->index))
        *next = (FrameRef){next->operand + 1, 0, next->number};
    if (next->operand == operand_count)
        return false;
    if (next->index == 0) {
        const bool single = operand_count > 1 && !inputs_is_folder(inputs, next->operand) &&
                            !inputs_has_frame(inputs, next->operand, 1);
        if (!single || !walk->last_was_single)
            next->number = 0;
        walk->last_was_single = single;
    }
    *frame = *next;
    next->index++;
    next->number++;
    return true;
}

// Within the frame's sequence.
static FrameRef frame_before(FrameRef frame, size_t steps) {
    return frame.index >= steps
               ? (FrameRef){frame.operand, frame.index - steps, frame.number - steps}
               : (FrameRef){frame.operand - steps, 0, frame.number - steps};
}

static bool set_frames(Item *item, size_t position, size_t count, FrameRef first, FrameRef second) {
    item->position = position;
    item->input_count = count;
    item->refs[0] = first;
    item->refs[1] = second;
    return true;
}

// `item->error` holds the cause.
static void fail_at(const Inputs *inputs, FrameRef frame, Item *item) {
    char name[FRAME_NAME_SIZE];
    inputs_name(inputs, frame, name);
    error_prefix(&item->error, name);
    item->failed = true;
}

// Makes a failed item of a sequence's last frame, if no pair had it.
static bool is_left_over(const Batch *batch, FrameRef last, Item *item) {
    const size_t step = (size_t)abs(batch->layout.step), count = last.number + 1;
    if (count <= step && step == 1)
        error_format(&item->error, "only one frame; a pair needs at least two");
    else if (count <= step)
        error_format(&item->error, "only %zu frame%s; a step of %zu needs at least %zu", count,
                     count == 1 ? "" : "s", step, step + 1);
    else if (batch->layout.grouping == GROUP_PAIRED && count % 2 == 1)
        error_format(&item->error, "has no partner, as %zu frames do not make whole pairs", count);
    else
        return false;
    fail_at(batch->inputs, count <= step ? frame_before(last, last.number) : last, item);
    return set_frames(item, count <= step ? 0 : count / 2, 1, last, last);
}

// The first frame of a sequence completes no item, so it is free to end the sequence before.
static bool next_of_sequence(ItemWalk *walk, Item *item) {
    const bool paired = walk->batch->layout.grouping == GROUP_PAIRED;
    const size_t step = (size_t)abs(walk->batch->layout.step);
    do {
        const FrameRef before = walk->last;
        const bool had_last = walk->has_last;
        walk->has_last = next_frame(walk, &walk->last);
        const FrameRef frame = walk->last;
        if (had_last && (!walk->has_last || frame.number == 0) &&
            is_left_over(walk->batch, before, item))
            return true;
        if (walk->has_last && (paired ? frame.number % 2 == 1 : frame.number >= step))
            return set_frames(item, paired ? frame.number / 2 : frame.number - step, 2,
                              frame_before(frame, step), frame);
    } while (walk->has_last);
    return false;
}

// After a frame that cannot be read or has no partner, no later pair of its operands can be
// trusted.
static bool next_zipped(ItemWalk *walk, Item *item) {
    Inputs *inputs = walk->batch->inputs;
    const FrameReader *readers = walk->batch->layout.readers;
    for (FrameRef *next = &walk->next; next->operand + 1 < inputs_operand_count(inputs);) {
        const FrameRef refs[] = {*next, {next->operand + 1, next->index, next->index}};
        const bool has_first = inputs_has_frame(inputs, refs[0].operand, next->index);
        const bool has_second = inputs_has_frame(inputs, refs[1].operand, next->index);
        const bool whole =
            (has_first || readers[0].open_ended) && (has_second || readers[1].open_ended);
        set_frames(item, next->index, whole ? 2 : 1, refs[!whole && has_second], refs[1]);
        if (!whole && (has_first || has_second)) {
            error_format(&item->error, "has no partner, as %s ends after %zu frame%s",
                         source_name(inputs_operand(inputs, refs[has_first].operand)), next->index,
                         next->index == 1 ? "" : "s");
            fail_at(inputs, item->refs[0], item);
        }
        const bool goes_on = (has_first || has_second) && !item_is_doomed(inputs, item);
        *next = goes_on ? (FrameRef){next->operand, next->index + 1, next->index + 1}
                        : (FrameRef){next->operand + 2, 0, 0};
        if (has_first || has_second)
            return true;
    }
    return false;
}

static bool next_group(ItemWalk *walk, Item *item) {
    const size_t first = 2 * walk->count;
    FrameRef frame;
    switch (walk->batch->layout.grouping) {
    case GROUP_SINGLE:
        return next_frame(walk, &frame) && set_frames(item, frame.number, 1, frame, frame);
    case GROUP_ZIPPED:
        return next_zipped(walk, item);
    case GROUP_LISTED:
        return first < inputs_operand_count(walk->batch->inputs) &&
               set_frames(item, walk->count, 2, (FrameRef){first, 0, first},
                          (FrameRef){first + 1, 0, first + 1});
    default:
        return next_of_sequence(walk, item);
    }
}

bool item_walk_next(ItemWalk *walk, Item *item) {
    const Batch *batch = walk->batch;
    item->failed = false;
    *item->error.text = '\0';
    item->error.kind = ERROR_FAILURE;
    if ((batch->most_items > 0 && walk->count == batch->most_items) || !next_group(walk, item))
        return false;
    item->index = walk->count++;
    if (!item->failed && inputs_is_stray(batch->inputs, item->refs[0])) {
        char partner[FRAME_NAME_SIZE];
        inputs_name(batch->inputs, item->refs[1], partner);
        error_format(&item->error,
                     "its place pairs it with %s, but the names show that a file is "
                     "missing; -l takes pairs of any names",
                     partner);
        fail_at(batch->inputs, item->refs[0], item);
    }
    if (batch->layout.step < 0 && item->input_count == 2)
        set_frames(item, item->position, 2, item->refs[1], item->refs[0]);
    return true;
}

bool item_is_doomed(const Inputs *inputs, const Item *item) {
    return item->failed || inputs_fault(inputs, item->refs[0]) ||
           inputs_fault(inputs, item->refs[item->input_count - 1]);
}

Fingerprint item_fingerprint(const Batch *batch, const Item *item, const Fingerprint *frames,
                             Fingerprint before) {
    Fingerprint fingerprint = {.metadata = item->recipe};
    if (batch->chained && item->position > 0)
        fingerprint_add(&fingerprint, before);
    for (size_t i = 0; i < item->input_count; i++)
        fingerprint_add(&fingerprint, frames[i]);
    return fingerprint;
}

Fingerprint output_fingerprint(const Batch *batch, size_t output) {
    const Output *own = &batch->outputs[output];
    return (Fingerprint){.metadata =
                             hash_number(hash_number(output, own->format), (uint64_t)own->axis)};
}

void item_free_storage(Item *item) {
    buffer_free(&item->records);
    for (size_t i = 0; i < ITEM_MAX_RESULTS; i++)
        image_free(&item->results[i]);
    for (Encoding *each = item->encodings; each < item->encodings + BATCH_MAX_OUTPUTS; each++) {
        buffer_free(&each->name);
        buffer_free(&each->header);
        buffer_free(&each->body);
    }
}
