#include "tools/convert/samples.h"

#include "common/io/encode.h"

#include <math.h>

static size_t count_pixels(const Raster *raster) {
    return raster->width * raster->height;
}

static bool holds_singles(const Raster *raster) {
    return raster->number.kind == NUMBER_FLOAT && raster->number.size == sizeof(float);
}

// The raster is packed, so this is quicker than raster_value().
static long double value_at(const Raster *raster, const uint8_t *bytes, size_t pixel,
                            size_t channel) {
    const size_t index = pixel * raster->channels + channel;
    return holds_singles(raster)
               ? ((const float *)bytes)[index]
               : number_exact(bytes + index * raster->number.size, raster->number);
}

static bool refuse_value(const Raster *raster, const uint8_t *bytes, size_t sample, Format format,
                         Error *error) {
    const size_t pixel = sample / raster->colours;
    const long double value = value_at(raster, bytes, pixel, sample % raster->colours);
    const bool fits_float = isnan(value) || (float)value == value;
    const int digits = raster->number.kind != NUMBER_FLOAT ? 20 : fits_float ? 8 : 16;
    const char *others = fits_float ? "tiff, pfm or npy" : "tiff or npy";
    return error_set(error, "%s cannot hold the value %.*Lg at (%zu, %zu); use %s",
                     format_title(format), digits, value, pixel % raster->width,
                     pixel / raster->width, format == FORMAT_NPY ? "tiff" : others);
}

static bool has_missing_data(const Raster *raster, const uint8_t *bytes) {
    for (size_t i = 0; raster->has_no_data && i < count_pixels(raster); i++)
        if (raster_lacks_data(raster, bytes, i))
            return true;
    return false;
}

// As floats of `size` bytes, with NaN where there is no data. Extra channels come along.
static bool encode_as_floats(const Raster *raster, const uint8_t *bytes, size_t size, Format format,
                             Buffer *out, Error *error) {
    const Raster floats = raster_packed(raster->width, raster->height, raster->channels,
                                        (NumberType){NUMBER_FLOAT, size, false});
    const size_t channels = format == FORMAT_PFM ? raster->colours : raster->channels;
    Raster all = *raster;
    all.colours = channels;
    Image copy = {0};
    bool done = image_reshape(&copy, raster->width, raster->height, channels * size / sizeof(float),
                              SAMPLE_F32, error);
    for (size_t i = 0; done && i < count_pixels(raster) * channels; i++) {
        const size_t pixel = i / channels, channel = i % channels;
        long double value = value_at(raster, bytes, pixel, channel);
        if (raster->has_no_data && value == raster->no_data &&
            (channel >= raster->colours ? !raster->alpha : raster_lacks_data(raster, bytes, pixel)))
            value = NAN;
        const long double kept = size == sizeof(float) ? (((float *)copy.data)[i] = (float)value)
                                                       : (((double *)copy.data)[i] = (double)value);
        done = kept == value || isnan(value) || refuse_value(&all, bytes, i, format, error);
    }
    done = done && (format == FORMAT_PFM ? encode_picture(&copy, format, out, error)
                                         : encode_raster(&floats, copy.data, format, out, error));
    image_free(&copy);
    return done;
}

static bool copy_as_integers(const Raster *raster, const uint8_t *bytes, Format format, Image *copy,
                             Error *error) {
    const size_t colours = raster->colours, count = count_pixels(raster);
    long double largest = 0;
    for (size_t pixel = 0; pixel < count && largest <= UINT8_MAX; pixel++) {
        for (size_t channel = 0; channel < colours; channel++) {
            const long double value = value_at(raster, bytes, pixel, channel);
            largest = value > largest ? value : largest;
        }
    }
    // A caller gives a white to floats that stand for integers.
    const bool white_is_one =
        raster->number.kind == NUMBER_FLOAT && raster->white == 0 && largest <= 1;
    if (!image_reshape(copy, raster->width, raster->height, colours,
                       white_is_one || largest > UINT8_MAX ? SAMPLE_U16 : SAMPLE_U8, error))
        return false;
    for (size_t pixel = 0, i = 0; pixel < count; pixel++) {
        for (size_t channel = 0; channel < colours; channel++, i++) {
            const double value = (double)value_at(raster, bytes, pixel, channel);
            if (!(value >= 0 && value <= UINT16_MAX && (white_is_one || value == (int)value)))
                return refuse_value(raster, bytes, i, format, error);
            set_sample(copy->data, copy->type, i, (white_is_one ? UINT16_MAX : 1) * value + 0.5);
        }
    }
    return true;
}

// Floats and wide integers do not say what is opaque, so each usual value will do.
static bool is_opaque(const Raster *raster, const uint8_t *bytes, unsigned white) {
    const long double first = value_at(raster, bytes, 0, raster->colours);
    for (size_t i = 1; i < count_pixels(raster); i++)
        if (value_at(raster, bytes, i, raster->colours) != first)
            return false;
    return white > 0 ? first == white : first == 1 || first == UINT8_MAX || first == UINT16_MAX;
}

static bool check_extras(const Raster *raster, const uint8_t *bytes, Format format,
                         bool keeps_alpha, unsigned white, Error *error) {
    const size_t bands = raster->channels - (raster->alpha != ALPHA_NONE);
    if (bands > raster->colours)
        return error_set(error, "%s cannot hold %zu bands; use tiff or npy", format_title(format),
                         bands);
    if (raster->alpha && !keeps_alpha && !is_opaque(raster, bytes, white))
        return error_set(error,
                         "%s cannot hold this picture's alpha; use %s, or pgm for its grey alone, "
                         "or drop it with ImageMagick's -alpha off",
                         format_title(format), format == FORMAT_PNG ? "tiff" : "png or tiff");
    return format == FORMAT_PFM || !has_missing_data(raster, bytes) ||
           error_set(error,
                     "%s cannot mark the pixels that have no data; use tiff, pfm or npy, or drop "
                     "the mark with `gdal_translate -a_nodata none`",
                     format_title(format));
}

bool samples_encode(const Raster *raster, const uint8_t *bytes, Format format, double fps,
                    Buffer *header, Buffer *out, Error *error) {
    const NumberType number = raster->number;
    const bool fits_float = number.size <= (number.kind == NUMBER_FLOAT ? 4 : 2);
    if (format == FORMAT_NPY && has_missing_data(raster, bytes))
        return encode_as_floats(raster, bytes, fits_float ? sizeof(float) : sizeof(double), format,
                                out, error);
    if (format == FORMAT_TIFF || format == FORMAT_NPY)
        return encode_raster(raster, bytes, format, out, error);

    const SampleType type = number_sample_type(number);
    const unsigned full = type == SAMPLE_F32 ? 0 : (1U << 8 * number.size) - 1;
    const unsigned white = raster->white > 0 ? raster->white : full;
    const bool keeps_alpha =
        format == FORMAT_PNG && raster->alpha == ALPHA_STRAIGHT && full > 0 && white == full;
    if (!check_extras(raster, bytes, format, keeps_alpha, white, error))
        return false;
    if (format == FORMAT_PFM && (!holds_singles(raster) || raster->alpha || raster->has_no_data))
        return encode_as_floats(raster, bytes, sizeof(float), format, out, error);
    const Image view = {.width = raster->width,
                        .height = raster->height,
                        .channels = raster->channels,
                        .type = type,
                        .white = (float)white,
                        .data = (void *)bytes};
    const bool fits =
        format == FORMAT_PFM || (type != SAMPLE_F32 && (keeps_alpha || !raster->alpha));
    Image copy = {0};
    const Image *picture = fits ? &view : &copy;
    const bool done =
        (fits || (type == SAMPLE_F32 ? copy_as_integers(raster, bytes, format, &copy, error)
                                     : raster_decode(raster, bytes, false, &copy, error))) &&
        encode_picture(picture, format, out, error) &&
        (format != FORMAT_Y4M || encode_y4m_header(picture, fps, header, error));
    image_free(&copy);
    return done;
}
