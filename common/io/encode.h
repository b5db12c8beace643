// Images to bytes, appended to `out`. Thread-safe. A value that the format cannot hold is an error
// that names a format that can.
#pragma once

#include "common/io/reader.h"

// Grey or RGB. TIFF and .npy hold any samples, PFM floats, PNG and PNM 8 or 16 bits, and JPEG, BMP
// and a frame of Y4M 8 bits. PNG also takes alpha as a second or fourth channel.
bool encode_picture(const Image *picture, Format format, Buffer *out, Error *error) MUST_CHECK;

// What decode_stored() gives, as TIFF or .npy.
bool encode_raster(const Raster *raster, const void *samples, Format format, Buffer *out,
                   Error *error) MUST_CHECK;

// Makes one TIFF of many pages from a file, open for reading too, in which they lie back to back.
bool encode_link_tiff_pages(int descriptor, size_t pages, Error *error) MUST_CHECK;

// A Y4M frame as it was read, and its video's header. A `rate` that is not NaN replaces its own.
bool encode_y4m_copy(const Packet *packet, double rate, Buffer *header, Buffer *out,
                     Error *error) MUST_CHECK;

// The line that precedes the Y4M frames of pictures shaped like this one.
bool encode_y4m_header(const Image *picture, double frames_per_second, Buffer *out,
                       Error *error) MUST_CHECK;

// As .flo, KITTI PNG, .npy of shape (H, W, 2), TIFF of two floats, or PFM with a third of zero.
bool encode_flow(const Image *flow, Format format, Buffer *out, Error *error) MUST_CHECK;

// u (axis 0) or v (axis 1) as a grey JPEG, with -bound as 0 and bound as 255. Unknown flow becomes
// zero. Values beyond the bound are no error: they are clipped, and counted.
bool encode_flow_axis(const Image *flow, size_t axis, float bound, Buffer *out, size_t *clipped,
                      Error *error) MUST_CHECK;

// As PFM, KITTI PNG, float TIFF or .npy of shape (H, W).
bool encode_disparity(const Image *disparity, Format format, Buffer *out, Error *error) MUST_CHECK;

// CONTENT_POINTS as TSV or CSV, whose column names go to `header`, or as .npy of shape (N, 2).
bool encode_points(const Image *points, Format format, Buffer *header, Buffer *out,
                   Error *error) MUST_CHECK;
