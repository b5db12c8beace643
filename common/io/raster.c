#include "common/io/raster.h"

#include "common/base/memory.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { RED_WEIGHT = 9798, GREEN_WEIGHT = 19235, BLUE_WEIGHT = 3735, WEIGHT_BITS = 15 };

Raster raster_packed(size_t width, size_t height, size_t channels, NumberType number) {
    return (Raster){.width = width,
                    .height = height,
                    .channels = channels,
                    .colours = channels < 3 ? 1 : 3,
                    .number = number,
                    .row_step = (ptrdiff_t)(width * channels * number.size),
                    .pixel_step = (ptrdiff_t)(channels * number.size),
                    .channel_step = number.size};
}

Raster raster_of_image(const Image *image) {
    const bool floats = image->type == SAMPLE_F32;
    const NumberType number = {floats ? NUMBER_FLOAT : NUMBER_UNSIGNED, sample_size(image->type),
                               false};
    Raster raster = raster_packed(image->width, image->height, image->channels, number);
    raster.white = floats ? 0 : (unsigned)image->white;
    raster.has_no_data = image->has_no_data;
    raster.no_data = image->no_data;
    return raster;
}

static double half_float_value(uint64_t bits) {
    const int exponent = (int)(bits >> 10 & 31), fraction = (int)(bits & 1023);
    const double size = exponent == 31  ? (fraction ? NAN : INFINITY)
                        : exponent == 0 ? ldexp(fraction, -24)
                                        : ldexp(fraction + 1024, exponent - 25);
    return bits >> 15 ? -size : size;
}

long double number_exact(const uint8_t *bytes, NumberType number) {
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
        return value.bits;
    return number.size == 1   ? (int8_t)value.bits
           : number.size == 2 ? (int16_t)value.bits
           : number.size == 4 ? (int32_t)value.bits
                              : (int64_t)value.bits;
}

void raster_turn(Raster *raster, int orientation) {
    if (orientation == 2 || orientation == 3 || orientation >= 7) {
        raster->origin += (ptrdiff_t)(raster->width - 1) * raster->pixel_step;
        raster->pixel_step = -raster->pixel_step;
    }
    if (orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7) {
        raster->origin += (ptrdiff_t)(raster->height - 1) * raster->row_step;
        raster->row_step = -raster->row_step;
    }
    if (orientation < 5)
        return;
    const Raster stored = *raster;
    raster->width = stored.height;
    raster->height = stored.width;
    raster->row_step = stored.pixel_step;
    raster->pixel_step = stored.row_step;
}

long double raster_value(const Raster *raster, const uint8_t *bytes, size_t pixel, size_t channel) {
    const uint8_t *first =
        raster_pixel(raster, bytes, pixel % raster->width, pixel / raster->width);
    return number_exact(first + channel * raster->channel_step, raster->number);
}

bool raster_lacks_data(const Raster *raster, const uint8_t *bytes, size_t pixel) {
    size_t count = 0;
    for (size_t channel = 0; raster->has_no_data && channel < raster->colours; channel++)
        count += raster_value(raster, bytes, pixel, channel) == raster->no_data;
    return count == raster->colours || (raster->colours == 2 && count > 0);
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

// The first `channels` of each pixel, packed and in the host's byte order.
static void pack_row(const Raster *raster, const uint8_t *from, size_t channels, uint8_t *to) {
    const size_t size = raster->number.size, count = raster->width * channels;
    const bool swaps = raster->number.big_endian && size > 1;
    const bool packed =
        raster->pixel_step == (ptrdiff_t)(channels * size) && raster->channel_step == size;
    if (packed && !swaps) {
        memcpy(to, from, count * size);
    } else if (packed && size == 2) {
        copy_swapped_16(from, to, count);
    } else {
        for (size_t byte = 0; byte < channels * size; byte++) {
            const uint8_t *first = from + byte / size * raster->channel_step +
                                   (swaps ? size - 1 - byte % size : byte % size);
            for (ptrdiff_t x = 0, width = (ptrdiff_t)raster->width, step = raster->pixel_step;
                 x < width; x++)
                to[(size_t)x * channels * size + byte] = first[x * step];
        }
    }
}

static void unpack_row(const Raster *raster, const uint8_t *from, SampleType type, void *row) {
    const NumberType number = raster->number;
    if (type != SAMPLE_F32 || (number.kind == NUMBER_FLOAT && number.size == sizeof(float))) {
        pack_row(raster, from, raster->colours, row);
        return;
    }
    for (size_t channel = 0; channel < raster->colours; channel++, from += raster->channel_step)
        for (size_t x = 0; x < raster->width; x++)
            ((float *)row)[x * raster->colours + channel] =
                (float)(number_exact(from + (ptrdiff_t)x * raster->pixel_step, number) -
                        raster->offset);
}

static bool check_white(const Raster *raster, const void *row, Error *error) {
    const size_t count = raster->width * raster->colours, size = raster->number.size;
    const unsigned white = raster->white;
    int over = 0;
    if (size == 1 && white > 0 && white < UINT8_MAX)
        for (size_t i = 0; i < count; i++)
            over |= ((const uint8_t *)row)[i] > white;
    if (size == 2 && white > 0 && white < UINT16_MAX)
        for (size_t i = 0; i < count; i++)
            over |= ((const uint16_t *)row)[i] > white;
    return !over ||
           error_set(error, "damaged picture: a sample is above the header's maximum, %u", white);
}

bool raster_pack(Raster *raster, const uint8_t *bytes, Image *storage, Error *error) {
    const size_t pixel_size = raster->channels * raster->number.size;
    bool sound =
        image_reshape(storage, raster->width, raster->height, pixel_size, SAMPLE_U8, error);
    for (size_t y = 0; sound && y < raster->height; y++) {
        pack_row(raster, raster_pixel(raster, bytes, 0, y), raster->channels,
                 image_row(storage, y));
        sound = check_white(raster, image_row(storage, y), error);
    }
    raster->row_step = (ptrdiff_t)(raster->width * pixel_size);
    raster->pixel_step = (ptrdiff_t)pixel_size;
    raster->channel_step = raster->number.size;
    raster->origin = 0;
    raster->number.big_endian = false;
    return sound;
}

// Only a sample that looks like no data needs a look at what is stored. A colour that merely mixes
// to that value moves by one level.
static void mark_no_data(const Raster *raster, const uint8_t *bytes, Image *image) {
    const bool floats = image->type == SAMPLE_F32;
    const float mark = (float)(raster->no_data - raster->offset);
    if (!floats && !(mark >= 0 && mark <= image->white && raster->no_data == floorf(mark)))
        return;
    image->has_no_data = !floats;
    image->no_data = floats ? 0 : (uint16_t)mark;
    for (size_t i = 0;
         (floats || image->channels < raster->colours) && i < image_sample_count(image); i++) {
        if (image_sample(image, i) != mark)
            continue;
        const bool lacks_data = raster_lacks_data(raster, bytes, i / image->channels);
        if (floats && lacks_data)
            ((float *)image->data)[i] = NAN;
        if (!floats && !lacks_data)
            set_sample(image->data, image->type, i, mark > 0 ? mark - 1 : 1);
    }
}

bool raster_decode(const Raster *raster, const uint8_t *bytes, bool grey, Image *image,
                   Error *error) {
    const NumberType number = raster->number;
    const SampleType type = number_sample_type(number);
    const bool mixes = grey && raster->colours == 3;
    if (!image_reshape(image, raster->width, raster->height, mixes ? 1 : raster->colours, type,
                       error))
        return false;
    image->offset = raster->offset;
    if (raster->white > 0)
        image->white = (float)raster->white;
    else if (number.kind != NUMBER_FLOAT)
        image->white = (float)(ldexp(1, 8 * (int)number.size - (number.kind == NUMBER_SIGNED)) - 1);
    void *colours = mixes ? memory_allocate(3 * raster->width, sample_size(type), error) : NULL;
    bool sound = !mixes || colours;
    for (size_t y = 0; sound && y < raster->height; y++) {
        void *row = mixes ? colours : image_row(image, y);
        unpack_row(raster, raster_pixel(raster, bytes, 0, y), type, row);
        sound = check_white(raster, row, error);
        if (mixes)
            mix_to_grey(colours, image_row(image, y), raster->width, type);
    }
    free(colours);
    if (sound && raster->has_no_data)
        mark_no_data(raster, bytes, image);
    return sound;
}

static int compare_exact(const void *a, const void *b) {
    const long double first = *(const long double *)a, second = *(const long double *)b;
    return (first > second) - (first < second);
}

// It goes by the middle half of the distinct values that floats would round, so that wild pixels
// and fill values have no say. A few hundred tell.
bool raster_fit_floats(Raster *raster, const uint8_t *bytes, Error *error) {
    enum { PROBES = 509, LEAST_SHARE = 8, HARMLESS_OFFSET = 64, LEVELS = 256 };
    if (raster->number.size < (raster->number.kind == NUMBER_FLOAT ? 8 : 4))
        return true;
    const size_t pixels = raster->width * raster->height;
    long double rounded[PROBES];
    size_t valid = 0, count = 0;
    for (size_t i = 0; i < PROBES && i < pixels; i++) {
        const size_t pixel = pixels > PROBES ? i * pixels / PROBES : i;
        rounded[count] = raster_value(raster, bytes, pixel, i % raster->colours);
        if (!isfinite(rounded[count]) || raster_lacks_data(raster, bytes, pixel))
            continue;
        valid++;
        count += (float)rounded[count] != rounded[count];
    }
    if (LEAST_SHARE * count <= valid)
        return true;
    qsort(rounded, count, sizeof *rounded, compare_exact);
    size_t last = 0;
    for (size_t i = 1; i < count; i++)
        if (rounded[i] != rounded[last])
            rounded[++last] = rounded[i];
    if (last < 2)
        return true;
    const long double low = rounded[(last + 2) / 4], high = rounded[(3 * last + 2) / 4];
    const long double spread = high - low;
    raster->offset = fabsl(low) > HARMLESS_OFFSET * spread ? (double)low : 0;
    return (spread > LEVELS * FLT_MIN && spread < FLT_MAX / LEVELS) ||
           error_set(error,
                     "its values, such as %.3Lg and %.3Lg, do not fit the 32-bit floats that the "
                     "tools compute with; scale them",
                     low, high);
}
