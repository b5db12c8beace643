// Uncompressed samples in a file's own order and type.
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

// With the numbers that TIFF gives them.
typedef enum { ALPHA_NONE, ALPHA_PREMULTIPLIED, ALPHA_STRAIGHT } Alpha;

typedef struct {
    size_t width, height, channels;
    size_t colours; // 1 or 3; the channels after those are alpha, if any, and then further bands
    Alpha alpha;
    NumberType number;
    ptrdiff_t origin, row_step, pixel_step; // in bytes; the origin is the top left pixel
    size_t channel_step;
    unsigned white; // the largest sample allowed, or 0 for the type's own
    double offset;  // for raster_decode() to take off; see raster_fit_floats()
    bool is_lossy;  // they have been through JPEG
    bool has_no_data;
    long double no_data; // as number_exact() gives it
} Raster;

// Packed rows of interleaved channels, top row first.
Raster raster_packed(size_t width, size_t height, size_t channels, NumberType number);
Raster raster_of_image(const Image *image);

static inline size_t raster_byte_count(const Raster *raster) {
    return raster->width * raster->height * raster->channels * raster->number.size;
}

// Makes the raster give upright what is stored in one of EXIF's orientations, from 1 to 8.
void raster_turn(Raster *raster, int orientation);

// Copies the samples into `storage`, packed and in the host's byte order, and says so in `raster`.
bool raster_pack(Raster *raster, const uint8_t *bytes, Image *storage, Error *error) MUST_CHECK;

// Gives the colours, which `grey` mixes into one, and marks the pixels that have no data.
bool raster_decode(const Raster *raster, const uint8_t *bytes, bool grey, Image *image,
                   Error *error) MUST_CHECK;

// Sets the offset that lets floats hold a picture of wider numbers, and fails where none does.
bool raster_fit_floats(Raster *raster, const uint8_t *bytes, Error *error) MUST_CHECK;

// A long double holds every 64-bit integer.
long double number_exact(const uint8_t *bytes, NumberType number);

static inline double number_value(const uint8_t *bytes, NumberType number) {
    return (double)number_exact(bytes, number);
}

// Unsigned samples of 8 and 16 bits keep their type in an Image, and all others become floats.
static inline SampleType number_sample_type(NumberType number) {
    return number.kind != NUMBER_UNSIGNED || number.size > 2 ? SAMPLE_F32
           : number.size == 2                                ? SAMPLE_U16
                                                             : SAMPLE_U8;
}

static inline const uint8_t *raster_pixel(const Raster *raster, const uint8_t *bytes, size_t x,
                                          size_t y) {
    return bytes +
           (raster->origin + (ptrdiff_t)y * raster->row_step + (ptrdiff_t)x * raster->pixel_step);
}

// Pixels count from the top left.
long double raster_value(const Raster *raster, const uint8_t *bytes, size_t pixel, size_t channel);

// Whether all colours of the pixel have the no-data value; of flow, whether either has.
bool raster_lacks_data(const Raster *raster, const uint8_t *bytes, size_t pixel);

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
