// A picture or a field in host memory.
#pragma once

#include "common/base/error.h"

#include <math.h>

BEGIN_C_API

enum { IMAGE_MAX_SIDE = 65535, IMAGE_MAX_PIXELS = 1 << 30 };

typedef enum { SAMPLE_U8, SAMPLE_U16, SAMPLE_F32 } SampleType;

// Rows are packed, top row first, channels interleaved, in host byte order. A zeroed Image is
// empty. Flow is 2 float channels (u, v) and disparity 1; +inf marks an unknown pixel in both.
typedef struct {
    size_t width, height, channels;
    SampleType type;
    float white;   // as the file declares it: maxval, 2^depth - 1, or 1 for floats
    double offset; // taken off a picture's samples, where floats would lose their detail under it
    // A float that is not finite is no sample. Integers have no such value, unless the file names
    // one.
    bool has_no_data;
    uint16_t no_data;
    void *data;
    size_t capacity;             // bytes behind `data`
    void (*release)(void *data); // NULL for storage from malloc()
} Image;

size_t sample_size(SampleType type);

// Fails for an empty image or one beyond the limits, naming the size.
bool image_check_size(size_t width, size_t height, Error *error) MUST_CHECK;

// Gives `image` a new shape with unset samples, reusing its storage where that is large enough.
// `white` becomes the type's own: 255, 65535 or 1. No value stands for no data.
bool image_reshape(Image *image, size_t width, size_t height, size_t channels, SampleType type,
                   Error *error) MUST_CHECK;

void image_free(Image *image);

static inline size_t image_sample_count(const Image *image) {
    return image->width * image->height * image->channels;
}

static inline size_t image_byte_count(const Image *image) {
    return image_sample_count(image) * sample_size(image->type);
}

static inline void *image_row(const Image *image, size_t y) {
    return (char *)image->data + y * image->width * image->channels * sample_size(image->type);
}

static inline float image_sample(const Image *image, size_t index) {
    if (image->type == SAMPLE_U8)
        return ((const uint8_t *)image->data)[index];
    if (image->type == SAMPLE_U16)
        return ((const uint16_t *)image->data)[index];
    return ((const float *)image->data)[index];
}

static inline float finite_or_nan(float sample) {
    return fabsf(sample) < INFINITY ? sample : NAN;
}

// A picture's sample, or NaN where it has no data.
static inline float image_datum(const Image *picture, size_t index) {
    const float sample = image_sample(picture, index);
    return picture->has_no_data && sample == picture->no_data ? NAN : finite_or_nan(sample);
}

// Whether any sample is no data.
bool image_has_holes(const Image *picture);

END_C_API
