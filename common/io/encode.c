#include "common/io/encode.h"

#include "common/io/codecs.h"

#include <math.h>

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
        return jpeg_encode(picture, out, error);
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

bool encode_disparity(const Image *disparity, Format format, Buffer *out, Error *error) {
    return format == FORMAT_PNG ? kitti_encode(disparity, out, error)
                                : encode_floats(disparity, format, out, error);
}

bool encode_floats(const Image *map, Format format, Buffer *out, Error *error) {
    if (format == FORMAT_PFM)
        return pfm_encode(map, out, error);
    if (format == FORMAT_NPY)
        return npy_encode_header(map, out, error) &&
               buffer_append(out, map->data, image_byte_count(map), error);
    return refuse(format, "a map of floats", "pfm or npy", error);
}
