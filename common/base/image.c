#include "common/base/image.h"

#include "common/base/memory.h"

#include <stdlib.h>

size_t sample_size(SampleType type) {
    static const size_t sizes[] = {[SAMPLE_U8] = 1, [SAMPLE_U16] = 2, [SAMPLE_F32] = 4};
    return sizes[type];
}

bool image_check_size(size_t width, size_t height, Error *error) {
    if (width == 0 || height == 0)
        return error_set(error, "the image is empty (%zux%zu)", width, height);
    if (width > IMAGE_MAX_SIDE || height > IMAGE_MAX_SIDE || width * height > IMAGE_MAX_PIXELS)
        return error_set(error, "%zux%zu is too large (the limits are %d a side and 2^30 pixels)",
                         width, height, IMAGE_MAX_SIDE);
    return true;
}

bool image_reshape(Image *image, size_t width, size_t height, size_t channels, SampleType type,
                   Error *error) {
    static const float whites[] = {[SAMPLE_U8] = 255, [SAMPLE_U16] = 65535, [SAMPLE_F32] = 1};
    if (!image_check_size(width, height, error))
        return false;
    const size_t bytes = width * height * channels * sample_size(type);
    if (bytes > image->capacity) {
        image_free(image);
        if (!memory_check_room(bytes, error))
            return false;
        image->data = malloc(bytes);
        if (!image->data)
            return memory_exhausted(bytes, error);
        image->capacity = bytes;
    }
    image->width = width;
    image->height = height;
    image->channels = channels;
    image->type = type;
    image->white = whites[type];
    image->offset = 0;
    image->has_no_data = false;
    return true;
}

void image_free(Image *image) {
    (image->release ? image->release : free)(image->data);
    *image = (Image){0};
}

bool image_has_holes(const Image *picture) {
    const size_t count = image_sample_count(picture);
    int any = 0;
    if (picture->type == SAMPLE_F32)
        for (size_t i = 0; i < count; i++)
            any |= !(fabsf(((const float *)picture->data)[i]) < INFINITY);
    for (size_t i = 0; picture->has_no_data && !any && i < count; i++)
        any = image_sample(picture, i) == picture->no_data;
    return any;
}
