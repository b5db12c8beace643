#include "tools/support/frame_slots.h"

#include <string.h>

enum { FRAME_WHITE = 255 };

// Integer and float pictures are on different scales, so only like types share a white.
static float white_in_item(const Item *item, const Input *input) {
    float white = input->white;
    for (size_t i = 0; i < item->input_count; i++) {
        const Image *other = &item->inputs[i]->image;
        if (other->type == input->image.type && other->white == input->image.white)
            white = fmaxf(white, item->inputs[i]->white);
    }
    return white;
}

// Samples beyond black or white are clipped, and NaN is black.
static bool scale_to_float(const Image *picture, float white, Image *scaled, Error *error) {
    if (!image_reshape(scaled, picture->width, picture->height, 1, SAMPLE_F32, error))
        return false;
    float *samples = scaled->data;
    const double gain = FRAME_WHITE / (double)white;
    for (size_t i = 0, count = image_sample_count(picture); i < count; i++) {
        const float value = (float)(image_sample(picture, i) * gain);
        samples[i] = value > 0 ? (value < FRAME_WHITE ? value : FRAME_WHITE) : 0;
    }
    return true;
}

static bool upload(FrameSlot *slot, Device *device, const Input *input, float white, bool deep,
                   Error *error) {
    slot->serial = 0;
    if (deep && !scale_to_float(&input->image, white, &slot->scaled, error))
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

bool frame_slots_stage(FrameSlots *slots, Device *device, const Item *item, float white,
                       StagedItem *staged, SlotChanges *changes, Error *error) {
    float *whites = staged->whites;
    bool deep = false;
    for (size_t i = 0; i < item->input_count; i++) {
        whites[i] = white > 0 ? white : white_in_item(item, item->inputs[i]);
        deep |= item->inputs[i]->image.type != SAMPLE_U8 || whites[i] != FRAME_WHITE;
    }
    *changes = (SlotChanges){.moved = deep != slots->deep};
    if (changes->moved)
        frame_slots_free(slots, device);
    slots->deep = deep;

    const int first_slot = slots->slots[1].serial == item->inputs[0]->serial;
    staged->count = item->input_count;
    for (size_t i = 0; i < item->input_count; i++) {
        const Input *input = item->inputs[i];
        staged->slots[i] = first_slot ^ (int)i;
        FrameSlot *slot = &slots->slots[staged->slots[i]];
        changes->fresh[i] = slot->serial != input->serial || slot->white != whites[i];
        if (changes->fresh[i] && !upload(slot, device, input, whites[i], deep, error))
            return false;
        staged->frames[i] =
            (Frame){slot->memory, (int)input->image.width, (int)input->image.height, deep};
    }
    return true;
}

void frame_slots_free(FrameSlots *slots, Device *device) {
    for (size_t i = 0; i < ITEM_MAX_INPUTS; i++) {
        device_free(device, slots->slots[i].memory);
        image_free(&slots->slots[i].scaled);
    }
    memset(slots, 0, sizeof *slots);
}
