#include "common/io/raster.h"

#include "common/base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { RED_WEIGHT = 9798, GREEN_WEIGHT = 19235, BLUE_WEIGHT = 3735, WEIGHT_BITS = 15 };

Raster raster_packed(size_t width, size_t height, size_t channels, NumberType number) {
    return (Raster){.width = width,
                    .height = height,
                    .channels = channels,
                    .number = number,
                    .row_step = width * channels * number.size,
                    .pixel_step = channels * number.size,
                    .channel_step = number.size};
}

static double half_float_value(uint64_t bits) {
    const int exponent = (int)(bits >> 10 & 31), fraction = (int)(bits & 1023);
    const double size = exponent == 31  ? (fraction ? NAN : INFINITY)
                        : exponent == 0 ? ldexp(fraction, -24)
                                        : ldexp(fraction + 1024, exponent - 25);
    return bits >> 15 ? -size : size;
}

double number_value(const uint8_t *bytes, NumberType number) {
    const union {
        uint64_t bits;
        float single;
        double twice;
    } value = {unsigned_value(bytes, number.size, number.big_endian)};
    if (number.kind == NUMBER_FLOAT)
        return number.size == 2   ? half_float_value(value.bits)
               : number.size == 4 ? value.single
                                  : value.twice;
    if (number.kind == NUMBER_UNSIGNED)
        return (double)value.bits;
    return number.size == 1   ? (int8_t)value.bits
           : number.size == 2 ? (int16_t)value.bits
           : number.size == 4 ? (int32_t)value.bits
                              : (double)(int64_t)value.bits;
}

float number_white(NumberKind kind, unsigned bits) {
    return kind == NUMBER_FLOAT ? 1 : (float)(ldexp(1, (int)bits - (kind == NUMBER_SIGNED)) - 1);
}

static inline uint32_t mix(uint32_t red, uint32_t green, uint32_t blue) {
    const uint32_t half = 1 << (WEIGHT_BITS - 1);
    return (RED_WEIGHT * red + GREEN_WEIGHT * green + BLUE_WEIGHT * blue + half) >> WEIGHT_BITS;
}

void mix_to_grey(const void *restrict rgb, void *restrict grey, size_t count, SampleType type) {
    if (type == SAMPLE_U8) {
        const uint8_t *pixel = rgb;
        for (size_t i = 0; i < count; i++, pixel += 3)
            ((uint8_t *)grey)[i] = (uint8_t)mix(pixel[0], pixel[1], pixel[2]);
    } else if (type == SAMPLE_U16) {
        const uint16_t *pixel = rgb;
        for (size_t i = 0; i < count; i++, pixel += 3)
            ((uint16_t *)grey)[i] = (uint16_t)mix(pixel[0], pixel[1], pixel[2]);
    } else {
        const float *pixel = rgb;
        for (size_t i = 0; i < count; i++, pixel += 3) {
            const double sum = RED_WEIGHT * (double)pixel[0] + GREEN_WEIGHT * (double)pixel[1] +
                               BLUE_WEIGHT * (double)pixel[2];
            ((float *)grey)[i] = (float)(sum / (1 << WEIGHT_BITS));
        }
    }
}

void mix_in_place(Image *picture) {
    enum { BATCH = 1024 };
    const size_t count = picture->width * picture->height, size = sample_size(picture->type);
    uint8_t *samples = picture->data;
    union {
        uint16_t deep[BATCH];
        float floats[BATCH];
    } greys;
    for (size_t i = 0; i < count; i += BATCH) {
        const size_t step = count - i < BATCH ? count - i : BATCH;
        mix_to_grey(samples + 3 * i * size, &greys, step, picture->type);
        memcpy(samples + i * size, &greys, step * size);
    }
    picture->channels = 1;
}

void copy_swapped_16(const uint8_t *restrict from, uint8_t *restrict to, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint16_t sample;
        memcpy(&sample, from + 2 * i, sizeof sample);
        sample = (uint16_t)(sample << 8 | sample >> 8);
        memcpy(to + 2 * i, &sample, sizeof sample);
    }
}

static SampleType sample_type_for(NumberType number) {
    if (number.kind == NUMBER_UNSIGNED && number.size <= 2)
        return number.size == 1 ? SAMPLE_U8 : SAMPLE_U16;
    return SAMPLE_F32;
}

static void gather_row(const Raster *raster, const uint8_t *from, SampleType type, void *row) {
    for (size_t x = 0, i = 0; x < raster->width; x++) {
        for (size_t channel = 0; channel < raster->channels; channel++, i++) {
            const uint8_t *number = from + x * raster->pixel_step + channel * raster->channel_step;
            set_sample(row, type, i, number_value(number, raster->number));
        }
    }
}

static void unpack_row(const Raster *raster, const uint8_t *from, SampleType type, void *row) {
    const NumberType number = raster->number;
    const size_t count = raster->width * raster->channels;
    const bool packed =
        raster->pixel_step == raster->channels * number.size && raster->channel_step == number.size;
    const bool same_type = type != SAMPLE_F32 || (number.kind == NUMBER_FLOAT && number.size == 4);
    if (packed && same_type && (!number.big_endian || type == SAMPLE_U8))
        memcpy(row, from, count * number.size);
    else if (packed && type == SAMPLE_U16)
        copy_swapped_16(from, row, count);
    else
        gather_row(raster, from, type, row);
}

static bool row_exceeds(const void *row, size_t count, SampleType type, unsigned white) {
    int over = 0;
    if (type == SAMPLE_U8 && white < UINT8_MAX)
        for (size_t i = 0; i < count; i++)
            over |= ((const uint8_t *)row)[i] > white;
    if (type == SAMPLE_U16 && white < UINT16_MAX)
        for (size_t i = 0; i < count; i++)
            over |= ((const uint16_t *)row)[i] > white;
    return over;
}

bool raster_decode(const Raster *raster, const uint8_t *bytes, bool grey, Image *image,
                   Error *error) {
    const SampleType type = sample_type_for(raster->number);
    const bool mixes = grey && raster->channels == 3;
    const size_t count = raster->width * raster->channels;
    if (!image_reshape(image, raster->width, raster->height, mixes ? 1 : raster->channels, type,
                       error))
        return false;
    image->white = raster->white > 0
                       ? (float)raster->white
                       : number_white(raster->number.kind, 8 * (unsigned)raster->number.size);
    void *colours = mixes ? memory_allocate(count, sample_size(type), error) : NULL;
    bool sound = !mixes || colours;
    for (size_t y = 0; sound && y < raster->height; y++) {
        void *row = image_row(image, raster->bottom_up ? raster->height - 1 - y : y);
        void *unpacked = mixes ? colours : row;
        unpack_row(raster, bytes + y * raster->row_step, type, unpacked);
        if (raster->white > 0 && row_exceeds(unpacked, count, type, raster->white))
            sound = error_set(error, "damaged picture: a sample is above the header's maximum, %u",
                              raster->white);
        if (mixes)
            mix_to_grey(colours, row, raster->width, type);
    }
    free(colours);
    return sound;
}
