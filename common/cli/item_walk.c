#include "common/cli/item_walk.h"

bool item_walk_has_frame(ItemWalk *walk, size_t operand, size_t index) {
    const Operand *state = &walk->catalogue->operands[operand];
    while (!walk->over && !state->counted && state->frames <= index)
        walk->over = !walk->pull(walk->context, operand);
    return index < state->frames;
}

static bool next_frame(ItemWalk *walk, FrameRef *frame) {
    const size_t operand_count = walk->catalogue->pipeline->operand_count;
    FrameRef *next = &walk->next;
    while (next->operand < operand_count && !item_walk_has_frame(walk, next->operand, next->index))
        *next = (FrameRef){next->operand + 1, 0, next->number};
    if (next->operand == operand_count)
        return false;
    if (next->index == 0) {
        const bool single = operand_count > 1 && !walk->catalogue->operands[next->operand].folder &&
                            !item_walk_has_frame(walk, next->operand, 1);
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

static bool next_single(ItemWalk *walk, ItemRef *item) {
    FrameRef frame;
    if (!next_frame(walk, &frame))
        return false;
    *item = (ItemRef){.position = frame.number, .count = 1, .frames = {frame}};
    return true;
}

static Flaw flaw_of_sequence(const Pipeline *pipeline, FrameRef last) {
    if (last.number <= pipeline->skip)
        return FLAW_SHORT_SEQUENCE;
    return pipeline->grouping == GROUP_PAIRED && last.number % 2 == 0 ? FLAW_ODD_FRAME : FLAW_NONE;
}

// The first frame of a sequence completes no item, so it is free to end the sequence before.
static bool next_of_sequence(ItemWalk *walk, ItemRef *item) {
    const Pipeline *pipeline = walk->catalogue->pipeline;
    const bool paired = pipeline->grouping == GROUP_PAIRED;
    const size_t step = pipeline->skip + 1;
    do {
        const FrameRef before = walk->last;
        const Flaw flaw = walk->has_last ? flaw_of_sequence(pipeline, before) : FLAW_NONE;
        walk->has_last = next_frame(walk, &walk->last);
        const FrameRef frame = walk->last;
        if ((!walk->has_last || frame.number == 0) && flaw != FLAW_NONE) {
            *item = (ItemRef){0, paired ? before.number / 2 : 0, 1, {before}, flaw};
            return true;
        }
        if (walk->has_last && (paired ? frame.number % 2 == 1 : frame.number >= step)) {
            *item = (ItemRef){.position = paired ? frame.number / 2 : frame.number - step,
                              .count = 2,
                              .frames = {frame_before(frame, step), frame}};
            return true;
        }
    } while (walk->has_last);
    return false;
}

// After a frame that cannot be read or has no partner, no later pair can be trusted.
static bool next_zipped(ItemWalk *walk, ItemRef *item) {
    const size_t position = walk->next_index;
    if (walk->next.operand > 0)
        return false;
    *item = (ItemRef){.position = position};
    for (size_t side = 0; side < 2; side++)
        if (item_walk_has_frame(walk, side, position))
            item->frames[item->count++] = (FrameRef){side, position, position};
    item->flaw = item->count < 2 ? FLAW_NO_PARTNER : FLAW_NONE;
    if (item_is_doomed(walk->catalogue, item))
        walk->next.operand = 2;
    return item->count > 0;
}

static bool next_listed(const ItemWalk *walk, ItemRef *item) {
    const size_t line = walk->next_index;
    *item = (ItemRef){.position = line,
                      .count = 2,
                      .frames = {{2 * line, 0, 2 * line}, {2 * line + 1, 0, 2 * line + 1}}};
    return line < walk->catalogue->pipeline->operand_count / 2;
}

bool item_walk_next(ItemWalk *walk, ItemRef *item) {
    const Pipeline *pipeline = walk->catalogue->pipeline;
    const bool found = pipeline->grouping == GROUP_SINGLE   ? next_single(walk, item)
                       : pipeline->grouping == GROUP_ZIPPED ? next_zipped(walk, item)
                       : pipeline->grouping == GROUP_LISTED ? next_listed(walk, item)
                                                            : next_of_sequence(walk, item);
    if (!found || walk->over)
        return false;
    item->index = walk->next_index++;
    if (pipeline->backward && item->count == 2) {
        const FrameRef earlier = item->frames[0];
        item->frames[0] = item->frames[1];
        item->frames[1] = earlier;
    }
    return true;
}

bool item_is_doomed(const Catalogue *catalogue, const ItemRef *item) {
    return item->flaw != FLAW_NONE || catalogue_fault(catalogue, item->frames[0]) ||
           catalogue_fault(catalogue, item->frames[item->count - 1]);
}

void item_explain_flaw(const Catalogue *catalogue, const ItemRef *item, Error *error) {
    const Pipeline *pipeline = catalogue->pipeline;
    const FrameRef frame = item->frames[0];
    const size_t count = frame.number + 1, step = pipeline->skip + 1;
    char name[FRAME_NAME_SIZE];
    catalogue_name(catalogue,
                   item->flaw == FLAW_SHORT_SEQUENCE ? frame_before(frame, frame.number) : frame,
                   name);
    if (item->flaw == FLAW_NO_PARTNER)
        error_format(error, "%s: has no partner, as %s ends after %zu frame%s", name,
                     pipeline->operands[1 - frame.operand], frame.number,
                     frame.number == 1 ? "" : "s");
    else if (item->flaw == FLAW_ODD_FRAME)
        error_format(error, "%s: has no partner, as %zu frames do not make whole pairs", name,
                     count);
    else if (step == 1)
        error_format(error, "%s: only one frame; %s needs at least two", name,
                     pipeline->any_sizes ? "a pair" : "motion");
    else
        error_format(error, "%s: only %zu frame%s; a step of %zu needs at least %zu", name, count,
                     count == 1 ? "" : "s", step, step + 1);
}
