#include "tools/support/mask.h"

#include "common/io/decode.h"

#include <math.h>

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

bool mask_check_size(const Mask *mask, const char *what, size_t width, size_t height,
                     Error *error) {
    const Image *image = &mask->image;
    return !mask->path || (image->width == width && image->height == height) ||
           error_set(error, "the %s is %zux%zu but the mask %s is %zux%zu", what, width, height,
                     mask->path, image->width, image->height);
}

bool mask_upload(const Mask *mask, Device *device, uint8_t **copy, Error *error) {
    if (!mask->path)
        return true;
    *copy = device_allocate(device, image_byte_count(&mask->image), error);
    if (*copy)
        device_upload(device, *copy, mask->image.data, image_byte_count(&mask->image));
    return *copy != NULL;
}

float mask_find_white(const Image *mask, const Image *picture) {
    const uint8_t *kept = mask->data;
    size_t brightest = 0;
    float largest = 0;
    for (size_t i = 0, count = image_sample_count(picture); i < count; i++) {
        const float sample = image_sample(picture, i);
        if (kept[i] && sample > largest && sample < INFINITY) {
            largest = sample;
            brightest = i;
        }
    }
    Image pixel = *picture;
    pixel.width = largest > 0;
    pixel.height = 1;
    pixel.data = (char *)picture->data + brightest * sample_size(picture->type);
    return image_find_white(&pixel);
}
