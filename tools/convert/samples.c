#include "tools/convert/samples.h"

#include "common/io/decode.h"

#include <math.h>

static bool copy_as(const Image *picture, SampleType type, double gain, Image *copy, Error *error) {
    if (!image_reshape(copy, picture->width, picture->height, picture->channels, type, error))
        return false;
    const double half = type == SAMPLE_F32 ? 0 : 0.5;
    for (size_t i = 0; i < image_sample_count(picture); i++)
        set_sample(copy->data, type, i, gain * image_sample(picture, i) + half);
    return true;
}

static bool copy_as_integers(const Image *floats, Format format, Image *copy, Error *error) {
    const float *samples = floats->data;
    const size_t count = image_sample_count(floats);
    float largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = samples[i] > largest ? samples[i] : largest;
    const bool white_is_one = image_holds_reals(floats) && largest <= 1;
    for (size_t i = 0; i < count; i++) {
        const float sample = samples[i];
        if (!(sample >= 0 && sample <= UINT16_MAX && (white_is_one || sample == floorf(sample))))
            return error_set(error,
                             "%s cannot hold the value %g at (%zu, %zu); use tiff, pfm or npy",
                             format_title(format), sample, i / floats->channels % floats->width,
                             i / floats->channels / floats->width);
    }
    return copy_as(floats, white_is_one || largest > UINT8_MAX ? SAMPLE_U16 : SAMPLE_U8,
                   white_is_one ? UINT16_MAX : 1, copy, error);
}

const Image *samples_for_format(const Image *picture, Format format, Image *room, Error *error) {
    const bool has_floats = picture->type == SAMPLE_F32;
    if (format == FORMAT_TIFF || format == FORMAT_NPY || has_floats == (format == FORMAT_PFM))
        return picture;
    const bool copied = has_floats ? copy_as_integers(picture, format, room, error)
                                   : copy_as(picture, SAMPLE_F32, 1, room, error);
    return copied ? room : NULL;
}
