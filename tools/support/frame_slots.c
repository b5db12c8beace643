#include "tools/support/frame_slots.h"

#include "tools/support/deep_frame.h"
#include "tools/support/mask.h"

static bool keeps_frames(const Pipeline *pipeline) {
    return pipeline->grouping == GROUP_CONSECUTIVE && pipeline->skip + 2 <= FRAME_MOST_SLOTS;
}

int frame_slots_count(const Pipeline *pipeline) {
    return keeps_frames(pipeline) ? (int)pipeline->skip + 2 : ITEM_MAX_INPUTS;
}

static int slot_of_input(const Pipeline *pipeline, const Item *item, size_t input) {
    const size_t count = (size_t)frame_slots_count(pipeline);
    return (int)(keeps_frames(pipeline) ? item->frame_numbers[input] % count : input);
}

// NULL where it does not apply.
static const Image *mask_for(const FrameSlots *slots, const Image *picture) {
    const Image *mask = slots->mask;
    return mask && mask->width == picture->width && mask->height == picture->height ? mask : NULL;
}

static float white_of_input(const FrameSlots *slots, const Input *input) {
    const Image *picture = &input->image, *mask = mask_for(slots, picture);
    return mask && picture->type != SAMPLE_U8 ? mask_find_white(mask, picture) : input->white;
}

// Integer and float pictures are on different scales, so only like types share a white.
static void find_whites(const FrameSlots *slots, const Item *item, float *whites) {
    for (size_t i = 0; i < item->input_count; i++)
        whites[i] = slots->white > 0 ? slots->white : white_of_input(slots, item->inputs[i]);
    const size_t last = item->input_count - 1;
    const Image *a = &item->inputs[0]->image, *b = &item->inputs[last]->image;
    if (a->type == b->type && a->white == b->white)
        whites[0] = whites[last] = fmaxf(whites[0], whites[last]);
}

static bool upload(const FrameSlots *slots, FrameSlot *slot, Device *device, const Input *input,
                   float white, Error *error) {
    const bool deep = slots->deep;
    slot->serial = 0;
    if (deep && !deep_frame_scale(&input->image, white, mask_for(slots, &input->image),
                                  &slot->scaled, error))
        return false;
    const Image *image = deep ? &slot->scaled : &input->image;
    if (!slot->memory)
        slot->memory = device_allocate(device, image_byte_count(image), error);
    if (!slot->memory)
        return false;
    device_upload(device, slot->memory, image->data, image_byte_count(image));
    slot->serial = input->serial;
    slot->white = white;
    return true;
}

bool frame_slots_stage(FrameSlots *slots, Device *device, const Item *item, StagedItem *staged,
                       SlotChanges *changes, Error *error) {
    float *whites = staged->whites;
    bool deep = false;
    find_whites(slots, item, whites);
    for (size_t i = 0; i < item->input_count; i++)
        deep |= item->inputs[i]->image.type != SAMPLE_U8 || whites[i] != FRAME_WHITE;
    *changes = (SlotChanges){.moved = deep != slots->deep};
    if (changes->moved)
        frame_slots_free(slots, device);
    slots->deep = deep;

    staged->count = item->input_count;
    for (size_t i = 0; i < item->input_count; i++) {
        const Input *input = item->inputs[i];
        staged->slots[i] = slot_of_input(slots->pipeline, item, i);
        FrameSlot *slot = &slots->slots[staged->slots[i]];
        changes->fresh[i] = slot->serial != input->serial || slot->white != whites[i];
        if (changes->fresh[i] && !upload(slots, slot, device, input, whites[i], error))
            return false;
        staged->frames[i] =
            (Frame){slot->memory, (int)input->image.width, (int)input->image.height, deep};
    }
    return true;
}

void frame_slots_forget_others(FrameSlots *slots, const StagedItem *staged) {
    for (int i = 0; i < FRAME_MOST_SLOTS; i++)
        if (i != staged->slots[0] && i != staged->slots[staged->count - 1])
            slots->slots[i].serial = 0;
}

void frame_slots_free(FrameSlots *slots, Device *device) {
    for (FrameSlot *slot = slots->slots; slot < slots->slots + FRAME_MOST_SLOTS; slot++) {
        device_free(device, slot->memory);
        image_free(&slot->scaled);
        *slot = (FrameSlot){0};
    }
    slots->deep = false;
}
