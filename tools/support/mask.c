#include "tools/support/mask.h"

#include "common/io/decode.h"

#include <string.h>

static bool read_file(const char *path, Image *mask, Error *error) {
    Image picture = {0};
    const bool ok = decode_file(path, CONTENT_MASK, &picture, error) &&
                    image_reshape(mask, picture.width, picture.height, 1, SAMPLE_U8, error);
    for (size_t i = 0; ok && i < image_sample_count(mask); i++) {
        bool kept = false;
        for (size_t channel = 0; channel < picture.channels; channel++)
            kept |= image_sample(&picture, i * picture.channels + channel) != 0;
        ((uint8_t *)mask->data)[i] = kept;
    }
    image_free(&picture);
    return ok;
}

bool mask_load(Mask *mask, Error *error) {
    return !mask->path || read_file(mask->path, &mask->image, error);
}

void mask_free(Mask *mask) {
    image_free(&mask->image);
}

// The same memory serves every item.
static bool publish(ItemMask *mask, const Image *image, Error *error) {
    if (image && !mask->memory)
        mask->memory = device_allocate(mask->device, mask->width * mask->height, error);
    if (image && !mask->memory)
        return false;
    mask->on_host = image ? image->data : NULL;
    mask->on_device = image ? mask->memory : NULL;
    if (image)
        device_upload(mask->device, mask->memory, image->data, image_byte_count(image));
    return true;
}

bool item_mask_start(ItemMask *mask, Device *device, const Mask *given, const char *what,
                     size_t width, size_t height, Error *error) {
    const Image *image = given ? mask_image(given) : NULL;
    *mask = (ItemMask){.device = device, .given = image, .width = width, .height = height};
    if (image && (image->width != width || image->height != height))
        return error_set(error, "the %s is %zux%zu but the mask %s is %zux%zu", what, width, height,
                         given->path, image->width, image->height);
    return publish(mask, image, error);
}

void item_mask_free(ItemMask *mask) {
    if (mask->device)
        device_free(mask->device, mask->memory);
    image_free(&mask->with_holes);
}

static void add_holes(Image *kept, const Image *picture, size_t left) {
    for (size_t y = 0; y < kept->height; y++) {
        uint8_t *row = image_row(kept, y);
        for (size_t x = 0; x < kept->width; x++)
            row[x] &= !isnan(image_datum(picture, y * picture->width + left + x));
    }
}

bool item_mask_update(ItemMask *mask, InputFrame *const *frames, size_t count, size_t left,
                      StagedItem *staged, Error *error) {
    Image *kept = &mask->with_holes;
    const bool had_holes = mask->on_host && mask->on_host == kept->data;
    const bool has_holes = frames[0]->has_holes || frames[count - 1]->has_holes;
    mask->changed = had_holes || has_holes;
    staged->replanned |= had_holes != has_holes;
    if (!has_holes)
        return !had_holes || publish(mask, mask->given, error);
    if (!image_reshape(kept, mask->width, mask->height, 1, SAMPLE_U8, error))
        return false;
    if (mask->given)
        memcpy(kept->data, mask->given->data, image_byte_count(kept));
    else
        memset(kept->data, 1, image_byte_count(kept));
    for (size_t i = 0; i < count; i++)
        if (frames[i]->has_holes)
            add_holes(kept, &frames[i]->image, left);
    return publish(mask, kept, error);
}
