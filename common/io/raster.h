// Uncompressed samples in a file's own order: what PNM, PFM, Y4M, .flo and .npy have in common.
#pragma once

#include "common/base/buffer.h"
#include "common/base/image.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the codecs need a little-endian host");

typedef enum { NUMBER_UNSIGNED, NUMBER_SIGNED, NUMBER_FLOAT } NumberKind;

typedef struct {
    NumberKind kind;
    size_t size; // 1, 2, 4 or 8 bytes
    bool big_endian;
} NumberType;

typedef struct {
    size_t width, height, channels;
    NumberType number;
    size_t row_step, pixel_step, channel_step; // in bytes
    bool bottom_up;
    unsigned white; // the largest sample allowed, or 0 for the type's own
} Raster;

// Packed rows of interleaved channels, top row first.
Raster raster_packed(size_t width, size_t height, size_t channels, NumberType number);

static inline size_t raster_byte_count(const Raster *raster) {
    return raster->width * raster->height * raster->channels * raster->number.size;
}

// Unsigned samples of 8 and 16 bits keep their type, and all others become floats. `grey` mixes
// three channels into one.
bool raster_decode(const Raster *raster, const uint8_t *bytes, bool grey, Image *image,
                   Error *error) MUST_CHECK;

double number_value(const uint8_t *bytes, NumberType number);

// The largest value of an integer of `bits`, and 1 for floats.
float number_white(NumberKind kind, unsigned bits);

// An integer type must be able to hold the value, whose fraction it drops.
static inline void set_sample(void *samples, SampleType type, size_t index, double value) {
    if (type == SAMPLE_U8)
        ((uint8_t *)samples)[index] = (uint8_t)value;
    else if (type == SAMPLE_U16)
        ((uint16_t *)samples)[index] = (uint16_t)value;
    else
        ((float *)samples)[index] = (float)value;
}

// An unsigned integer of up to 8 bytes.
static inline uint64_t unsigned_value(const uint8_t *bytes, size_t size, bool big_endian) {
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | bytes[big_endian ? i : size - 1 - i];
    return value;
}

// Mixes RGB pixels with the BT.601 weights.
void mix_to_grey(const void *restrict rgb, void *restrict grey, size_t count, SampleType type);

// Likewise for a whole picture, which is left with one channel.
void mix_in_place(Image *picture);

// Copies `count` 16-bit samples, swapping the bytes of each.
void copy_swapped_16(const uint8_t *restrict from, uint8_t *restrict to, size_t count);
