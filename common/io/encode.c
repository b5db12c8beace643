#include "common/io/encode.h"

#include "common/io/codecs.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { FLOW_QUALITY = 95 };

static bool refuse(Format format, const char *what, const char *others, Error *error) {
    return error_set(error, "%s cannot hold %s; use %s", format_title(format), what, others);
}

bool encode_raster(const Raster *raster, const void *samples, Format format, Buffer *out,
                   Error *error) {
    return format_codec(format)->encode_raster(raster, samples, out, error);
}

bool encode_picture(const Image *picture, Format format, Buffer *out, Error *error) {
    const Codec *codec = format_codec(format);
    const Raster raster = raster_of_image(picture);
    if (codec->encode_raster)
        return codec->encode_raster(&raster, picture->data, out, error);
    if (picture->type == SAMPLE_F32 && codec->deepest != SAMPLE_F32)
        return refuse(format, "floats", "pfm, tiff or npy", error);
    if (!codec->encode || (codec->deepest == SAMPLE_F32 && picture->type != SAMPLE_F32))
        return refuse(format, "a picture of integers", "png, tiff or ppm", error);
    if (picture->type > codec->deepest)
        return refuse(format, "more than 8 bits", "png, tiff or ppm", error);
    return codec->encode(picture, out, error);
}

// TIFF and PFM have no mark of their own for unknown flow, so they take NaN as .npy does.
static bool encode_flow_as_map(const Image *flow, Format format, Buffer *out, Error *error) {
    Image map = {0};
    const size_t channels = format == FORMAT_PFM ? 3 : 2;
    if (!image_reshape(&map, flow->width, flow->height, channels, SAMPLE_F32, error))
        return false;
    for (size_t i = 0; i < flow->width * flow->height; i++) {
        for (size_t axis = 0; axis < channels; axis++) {
            const float value = axis < 2 ? image_sample(flow, 2 * i + axis) : 0;
            set_sample(map.data, SAMPLE_F32, channels * i + axis, isfinite(value) ? value : NAN);
        }
    }
    const bool done = encode_picture(&map, format, out, error);
    image_free(&map);
    return done;
}

bool encode_flow(const Image *flow, Format format, Buffer *out, Error *error) {
    const Raster raster = raster_of_image(flow);
    if (format == FORMAT_FLO)
        return flo_encode(flow, out, error);
    if (format == FORMAT_PNG)
        return kitti_encode(flow, out, error);
    if (format == FORMAT_NPY)
        return npy_encode_header(&raster, out, error) && flo_append_vectors(flow, NAN, out, error);
    if (format == FORMAT_TIFF || format == FORMAT_PFM)
        return encode_flow_as_map(flow, format, out, error);
    return refuse(format, "flow", "flo, png or npy", error);
}

// Returns how many were clipped. Free of branches, so that it is vectorised.
static size_t quantise_axis(const float *restrict components, size_t count, float bound,
                            uint8_t *restrict codes) {
    const double middle = UINT8_MAX / 2.0, gain = middle / bound;
    const double rounder = 0x1p52; // a sum with it keeps no fraction, and ties go to even
    uint32_t clipped = 0;
    for (size_t i = 0; i < count; i++) {
        const float given = components[2 * i];
        const float known = fabsf(given) < INFINITY ? given : 0;
        const float raised = known > -bound ? known : -bound;
        const float bounded = raised < bound ? raised : bound;
        clipped += bounded != known;
        codes[i] = (uint8_t)(int32_t)(middle + gain * bounded + rounder - rounder);
    }
    return clipped;
}

bool encode_flow_axis(const Image *flow, size_t axis, float bound, Buffer *out, size_t *clipped,
                      Error *error) {
    Image picture = {0};
    if (!image_reshape(&picture, flow->width, flow->height, 1, SAMPLE_U8, error))
        return false;
    *clipped = quantise_axis((const float *)flow->data + axis, image_sample_count(&picture), bound,
                             picture.data);
    const bool done = jpeg_encode_at(&picture, FLOW_QUALITY, out, error);
    image_free(&picture);
    return done;
}

bool encode_disparity(const Image *disparity, Format format, Buffer *out, Error *error) {
    return format == FORMAT_PNG ? kitti_encode(disparity, out, error)
                                : encode_picture(disparity, format, out, error);
}

// With the fewest digits that give the same float back.
static bool append_coordinate(float value, char ending, Buffer *out, Error *error) {
    char text[32];
    for (int digits = FLT_DIG; digits <= FLT_DECIMAL_DIG; digits++) {
        (void)snprintf(text, sizeof text, "%.*g", digits, value);
        if (strtof(text, NULL) == value)
            break;
    }
    return buffer_printf(out, error, "%s%c", text, ending);
}

bool encode_points(const Image *points, Format format, Buffer *header, Buffer *out, Error *error) {
    if (format == FORMAT_NPY)
        return encode_picture(points, format, out, error);
    const char separator = format == FORMAT_CSV ? ',' : '\t';
    bool done = buffer_printf(header, error, "x%cy\n", separator);
    for (size_t i = 0; done && i < image_sample_count(points); i++)
        done = append_coordinate(image_sample(points, i), i % 2 ? '\n' : separator, out, error);
    return done;
}
