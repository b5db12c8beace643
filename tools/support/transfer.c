#include "tools/support/transfer.h"

#include "common/base/memory.h"
#include "common/cli/report.h"
#include "kernels/shared/frame_scale.h"

#include <math.h>
#include <stdlib.h>

// Pinned memory cannot be swapped out, and small copies gain little from it.
enum { LEAST_PINNED = 256 * 1024, MOST_PINNED = 256 * MEBIBYTE };

int frame_slots_count(const Batch *batch) {
    return layout_keeps_frames(&batch->layout) ? abs(batch->layout.step) + 1 : ITEM_MAX_INPUTS;
}

static int slot_of_input(const Batch *batch, const Item *item, size_t input) {
    const size_t count = (size_t)frame_slots_count(batch);
    return (int)(layout_keeps_frames(&batch->layout) ? item->refs[input].number % count : input);
}

static GreyRange shifted(GreyRange range, double by) {
    return (GreyRange){(float)(range.black + by), (float)(range.white + by)};
}

// An 8-bit picture is left as it is, so its deep partner is made to span the same levels.
static GreyRange range_like(GreyRange deep, const InputFrame *shallow) {
    const GreyRange used = grey_range_measure(&shallow->image, input_frame_mask(shallow));
    if (grey_range_is_empty(deep) || grey_range_is_empty(used))
        return deep;
    const float step = (deep.white - deep.black) / (used.white - used.black);
    const float black = deep.black - used.black * step;
    return (GreyRange){black, black + shallow->range.white * step};
}

// Pictures of one type are on one scale, so they share a range. A blank one has no say in it.
static GreyRange range_beside(const InputFrame *input, const InputFrame *other) {
    const GreyRange own = input->range,
                    others = shifted(other->range, other->image.offset - input->image.offset);
    if (input->image.type != SAMPLE_U8 && other->image.type == SAMPLE_U8)
        return range_like(own, other);
    if (input->image.type != other->image.type || input->image.white != other->image.white ||
        grey_range_is_empty(others))
        return own;
    if (grey_range_is_empty(own))
        return others;
    return (GreyRange){fminf(own.black, others.black), fmaxf(own.white, others.white)};
}

static bool choose_range(const Invocation *given, const Item *item, size_t input, GreyRange *range,
                         Error *error) {
    const InputFrame *frame = item->inputs[input];
    if (!isnan(given->white)) {
        *range = shifted((GreyRange){given->black, given->white}, -frame->image.offset);
        return true;
    }
    *range = range_beside(frame, item->inputs[item->input_count - 1 - input]);
    if (isnan(given->black) || grey_range_is_empty(*range))
        return true;
    range->black = (float)(given->black - frame->image.offset);
    return !grey_range_is_empty(*range) ||
           error_set(error, "--black %g is not below its white, %g", given->black,
                     range->white + frame->image.offset);
}

static void lay_out_fill(void *context, Arena *arena) {
    FrameSlots *slots = context;
    slots->known = arena_take(arena, pixel_index(0, slots->height, slots->width), 1);
    fill_pyramid_lay_out(&slots->pyramid, arena, slots->width, slots->height);
}

static bool upload(FrameSlot *slot, Device *device, const InputFrame *input, Error *error) {
    const size_t bytes = image_byte_count(&input->image);
    if (bytes > slot->capacity) {
        device_free(device, slot->samples);
        slot->samples = device_allocate(device, bytes, error);
        slot->capacity = slot->samples ? bytes : 0;
    }
    if (!slot->samples)
        return false;
    device_upload(device, slot->samples, input->image.data, bytes);
    slot->serial = input->serial;
    return true;
}

static bool scale(FrameSlots *slots, FrameSlot *slot, Device *device, const InputFrame *input,
                  Error *error) {
    const Image *image = &input->image;
    if (!slot->scaled)
        slot->scaled = device_allocate(device, image_sample_count(image) * sizeof(float), error);
    if (slot->scaled && input->has_holes && !slots->fill_memory)
        slots->fill_memory = device_allocate_arena(device, lay_out_fill, slots, error);
    if (!slot->scaled || (input->has_holes && !slots->fill_memory))
        return false;
    const FrameScaleJob job = {.source = slot->samples,
                               .type = image->type,
                               .no_data = image->has_no_data ? image->no_data : SCALE_ALL_ARE_DATA,
                               .black = slot->range.black,
                               .gain = grey_range_gain(slot->range),
                               .target = slot->scaled,
                               .known = input->has_holes ? slots->known : NULL,
                               .width = slots->width,
                               .height = slots->height};
    frame_scale_and_fill(device, &job, &slots->pyramid);
    return true;
}

static bool ranges_match(GreyRange a, GreyRange b) {
    return a.black == b.black && a.white == b.white;
}

static bool stage_input(FrameSlots *slots, Device *device, const Item *item, size_t index,
                        StagedItem *staged, Error *error) {
    const InputFrame *input = item->inputs[index];
    const GreyRange range = staged->ranges[index];
    staged->slots[index] = slot_of_input(slots->batch, item, index);
    FrameSlot *slot = &slots->slots[staged->slots[index]];
    staged->fresh[index] = slot->serial != input->serial || !ranges_match(slot->range, range);
    slot->range = range;
    if ((slot->serial != input->serial && !upload(slot, device, input, error)) ||
        (slots->deep && staged->fresh[index] && !scale(slots, slot, device, input, error)))
        return false;
    staged->frames[index] = (Frame){slots->deep ? slot->scaled : slot->samples, slots->width,
                                    slots->height, slots->deep};
    if (slots->deep && staged->fresh[index] && !grey_range_is_empty(range))
        report_detail("%s: black %.12g, white %.12g", input->name,
                      range.black + input->image.offset, range.white + input->image.offset);
    return true;
}

bool frame_slots_upload(FrameSlots *slots, Device *device, const Item *item, StagedItem *staged,
                        Error *error) {
    bool deep = false;
    for (size_t i = 0; i < item->input_count; i++) {
        const InputFrame *input = item->inputs[i];
        if (!choose_range(&slots->batch->invocation, item, i, &staged->ranges[i], error))
            return false;
        deep |= input->image.type != SAMPLE_U8 || input->has_holes ||
                !ranges_match(staged->ranges[i], (GreyRange){0, UINT8_MAX});
    }
    staged->replanned = deep != slots->deep; // the frames get new addresses
    if (staged->replanned)
        frame_slots_free(slots, device);
    slots->deep = deep;
    slots->width = (int)item->inputs[0]->image.width;
    slots->height = (int)item->inputs[0]->image.height;
    for (size_t i = 0; i < item->input_count; i++)
        if (!stage_input(slots, device, item, i, staged, error))
            return false;
    return true;
}

void frame_slots_forget_others(FrameSlots *slots, const StagedItem *staged) {
    for (int i = 0; i < FRAME_MOST_SLOTS; i++)
        if (i != staged->slots[0] && i != staged->slots[staged->count - 1])
            slots->slots[i].serial = 0;
}

void frame_slots_free(FrameSlots *slots, Device *device) {
    for (FrameSlot *slot = slots->slots; slot < slots->slots + FRAME_MOST_SLOTS; slot++) {
        device_free(device, slot->samples);
        device_free(device, slot->scaled);
    }
    device_free(device, slots->fill_memory);
    *slots = (FrameSlots){.batch = slots->batch};
}

// A GPU writes straight into pinned memory, several times as fast and with no help from the CPU.
// The image keeps it for later items. Where none can be had, ordinary memory does.
static void pin_storage(Device *device, Image *image, size_t bytes) {
    if (bytes < LEAST_PINNED || bytes > MOST_PINNED || (image->release && bytes <= image->capacity))
        return;
    void (*release)(void *data) = NULL;
    void *data = device_allocate_pinned(device, bytes, &release);
    if (!data)
        return;
    image_free(image);
    *image = (Image){.data = data, .capacity = bytes, .release = release};
}

bool download_image(Device *device, const void *from, Image shape, Image *image, Error *error) {
    pin_storage(device, image, image_byte_count(&shape));
    if (!image_reshape(image, shape.width, shape.height, shape.channels, shape.type, error))
        return false;
    device_download(device, image->data, from, image_byte_count(image));
    return true;
}
