#include "tools/support/transfer.h"

#include "common/base/memory.h"
#include "tools/support/mask.h"

#include <math.h>
#include <stdlib.h>

enum { FRAME_WHITE = 255 };

// Pinned memory cannot be swapped out, and small copies gain little from it.
enum { LEAST_PINNED = 256 * 1024, MOST_PINNED = 256 * MEBIBYTE };

int frame_slots_count(const Batch *batch) {
    return layout_keeps_frames(&batch->layout) ? abs(batch->layout.step) + 1 : ITEM_MAX_INPUTS;
}

static int slot_of_input(const Batch *batch, const Item *item, size_t input) {
    const size_t count = (size_t)frame_slots_count(batch);
    return (int)(layout_keeps_frames(&batch->layout) ? item->refs[input].number % count : input);
}

// NULL where it does not apply.
static const Image *mask_for(const FrameSlots *slots, const Image *picture) {
    const Image *mask = slots->mask;
    return mask && mask->width == picture->width && mask->height == picture->height ? mask : NULL;
}

static float white_of_input(const FrameSlots *slots, const InputFrame *input) {
    const Image *picture = &input->image, *mask = mask_for(slots, picture);
    return mask && picture->type != SAMPLE_U8 ? mask_find_white(mask, picture) : input->white;
}

// Integer and float pictures are on different scales, so only like types share a white.
static void find_whites(const FrameSlots *slots, const Item *item, float *whites) {
    const float given = slots->batch->invocation.white;
    for (size_t i = 0; i < item->input_count; i++)
        whites[i] = given > 0 ? given : white_of_input(slots, item->inputs[i]);
    const size_t last = item->input_count - 1;
    const Image *a = &item->inputs[0]->image, *b = &item->inputs[last]->image;
    if (a->type == b->type && a->white == b->white)
        whites[0] = whites[last] = fmaxf(whites[0], whites[last]);
}

// The bits that widening added, or 0 for a picture that has more than 8 bits' worth of levels.
// Shifting and scaling both leave the old level in the top bits, and give it one new value.
static int find_added_bits(const Image *picture, float white, const Image *mask) {
    int added = 1;
    while (added < 8 && white > (float)((256 << added) - 1))
        added++;
    if (picture->type != SAMPLE_U16 || white != (float)((256 << added) - 1))
        return 0;
    const uint16_t *samples = picture->data;
    const uint8_t *kept = mask ? mask->data : NULL;
    uint16_t value_of_level[FRAME_WHITE + 1] = {0};
    bool shifted = true, scaled = true;
    for (size_t i = 0, count = image_sample_count(picture); i < count; i++) {
        const int value = samples[i], level = value >> added;
        if ((kept && !kept[i]) || value == 0 ||
            (level <= FRAME_WHITE && value == value_of_level[level]))
            continue;
        if (level == 0 || level > FRAME_WHITE || value_of_level[level] != 0)
            return 0;
        value_of_level[level] = (uint16_t)value;
        shifted &= value == level << added;
        scaled &= abs(value * FRAME_WHITE - level * (int)white) < FRAME_WHITE;
    }
    return shifted || scaled ? added : 0;
}

// Samples beyond black or `white` are clipped, and NaN is black. An 8-bit picture that was widened
// to more bits gets its own levels back; `mask` is NULL, or hides pixels that have no say in that.
static bool deep_frame_scale(const Image *picture, float white, const Image *mask, Image *scaled,
                             Error *error) {
    if (!image_reshape(scaled, picture->width, picture->height, 1, SAMPLE_F32, error))
        return false;
    float *samples = scaled->data;
    const size_t count = image_sample_count(picture);
    const int added_bits = find_added_bits(picture, white, mask);
    if (added_bits > 0) {
        const uint16_t *widened = picture->data;
        for (size_t i = 0; i < count; i++) {
            const int level = widened[i] >> added_bits;
            samples[i] = (float)(level < FRAME_WHITE ? level : FRAME_WHITE);
        }
        return true;
    }
    const double gain = FRAME_WHITE / (double)white;
    for (size_t i = 0; i < count; i++) {
        const float value = (float)(image_sample(picture, i) * gain);
        samples[i] = value > 0 ? (value < FRAME_WHITE ? value : FRAME_WHITE) : 0;
    }
    return true;
}

static bool upload(const FrameSlots *slots, FrameSlot *slot, Device *device,
                   const InputFrame *input, float white, Error *error) {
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

bool frame_slots_upload(FrameSlots *slots, Device *device, const Item *item, StagedItem *staged,
                        Error *error) {
    float *whites = staged->whites;
    bool deep = false;
    find_whites(slots, item, whites);
    for (size_t i = 0; i < item->input_count; i++)
        deep |= item->inputs[i]->image.type != SAMPLE_U8 || whites[i] != FRAME_WHITE;
    staged->replanned = deep != slots->deep; // the slots get new addresses
    if (staged->replanned)
        frame_slots_free(slots, device);
    slots->deep = deep;

    for (size_t i = 0; i < item->input_count; i++) {
        const InputFrame *input = item->inputs[i];
        staged->slots[i] = slot_of_input(slots->batch, item, i);
        FrameSlot *slot = &slots->slots[staged->slots[i]];
        staged->fresh[i] = slot->serial != input->serial || slot->white != whites[i];
        if (staged->fresh[i] && !upload(slots, slot, device, input, whites[i], error))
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
