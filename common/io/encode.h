// Images to bytes, appended to `out`. Thread-safe. A value that the format cannot hold is an error
// that names a format that can.
#pragma once

#include "common/base/buffer.h"
#include "common/base/image.h"
#include "common/io/format.h"

// 8-bit grey or RGB as PNG, JPEG, PNM or one Y4M frame; 16-bit also as PNG or PNM.
bool encode_picture(const Image *picture, Format format, Buffer *out, Error *error) MUST_CHECK;

// The line that precedes the Y4M frames of pictures shaped like this one.
bool encode_y4m_header(const Image *picture, double frames_per_second, Buffer *out,
                       Error *error) MUST_CHECK;

// As .flo, KITTI PNG or .npy of shape (H, W, 2).
bool encode_flow(const Image *flow, Format format, Buffer *out, Error *error) MUST_CHECK;

// u (axis 0) or v (axis 1) as a grey JPEG, with -bound as 0 and bound as 255. Unknown flow becomes
// zero. Values beyond the bound are no error: they are clipped, and counted.
bool encode_flow_axis(const Image *flow, size_t axis, float bound, Buffer *out, size_t *clipped,
                      Error *error) MUST_CHECK;

// As PFM, KITTI PNG, float TIFF or .npy of shape (H, W).
bool encode_disparity(const Image *disparity, Format format, Buffer *out, Error *error) MUST_CHECK;

// Any one-channel float image, unchanged, as PFM, TIFF or .npy.
bool encode_floats(const Image *map, Format format, Buffer *out, Error *error) MUST_CHECK;
