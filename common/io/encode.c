#include "common/io/encode.h"

#include "common/io/codecs.h"

#include <math.h>

enum { PICTURE_QUALITY = 92, FLOW_QUALITY = 95 };

static bool refuse(Format format, const char *what, const char *others, Error *error) {
    return error_set(error, "%s cannot hold %s; use %s", format_title(format), what, others);
}

bool encode_picture(const Image *picture, Format format, Buffer *out, Error *error) {
    if (picture->type == SAMPLE_F32)
        return refuse(format, "a picture of floats", "pfm or npy", error);
    if (format == FORMAT_PNG)
        return png_encode(picture, out, error);
    if (format == FORMAT_PNM)
        return pnm_encode(picture, out, error);
    if (picture->type == SAMPLE_U16)
        return refuse(format, "a 16-bit picture", "png or ppm", error);
    if (format == FORMAT_JPEG)
        return jpeg_encode(picture, PICTURE_QUALITY, out, error);
    if (format == FORMAT_Y4M)
        return y4m_encode(picture, out, error);
    return refuse(format, "a picture", "png, jpg, ppm or y4m", error);
}

bool encode_y4m_header(const Image *picture, double frames_per_second, Buffer *out, Error *error) {
    return y4m_encode_header(picture, frames_per_second, out, error);
}

bool encode_flow(const Image *flow, Format format, Buffer *out, Error *error) {
    if (format == FORMAT_FLO)
        return flo_encode(flow, out, error);
    if (format == FORMAT_PNG)
        return kitti_encode(flow, out, error);
    if (format == FORMAT_NPY)
        return npy_encode_header(flow, out, error) && flo_append_vectors(flow, NAN, out, error);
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
    const bool done = jpeg_encode(&picture, FLOW_QUALITY, out, error);
    image_free(&picture);
    return done;
}

bool encode_disparity(const Image *disparity, Format format, Buffer *out, Error *error) {
    return format == FORMAT_PNG ? kitti_encode(disparity, out, error)
                                : encode_floats(disparity, format, out, error);
}

bool encode_floats(const Image *map, Format format, Buffer *out, Error *error) {
    if (format == FORMAT_PFM)
        return pfm_encode(map, out, error);
    if (format == FORMAT_TIFF)
        return tiff_encode(map, out, error);
    if (format == FORMAT_NPY)
        return npy_encode_header(map, out, error) &&
               buffer_append(out, map->data, image_byte_count(map), error);
    return refuse(format, "a map of floats", "pfm, tiff or npy", error);
}
