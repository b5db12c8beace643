// What each format's file offers to reader.c, decode.c and encode.c. A `cut` function starts at the
// format's signature and moves one frame into an empty packet. An `encode` function appends.
#pragma once

#include "common/io/decode.h"
#include "common/io/tiff_pages.h"

// decode.c
// What messages call a field, such as "flow".
const char *content_field_name(Content content);

// video_advice.c
// Says how to pipe in a video of the format `title`. `path` is NULL for a pipe. Returns false.
bool video_refuse(const char *title, const char *path, Error *error);

// png.c and png_writer.c
bool png_cut(Source *source, Packet *packet, Error *error) MUST_CHECK;
bool png_decode(const Buffer *file, bool grey, Image *image, Error *error) MUST_CHECK;
bool png_encode(const Image *picture, Buffer *out, Error *error) MUST_CHECK;

// kitti.c: fields in 16-bit PNG
bool kitti_decode(const Image *picture, Image *field, Error *error) MUST_CHECK;
bool kitti_encode(const Image *field, Buffer *out, Error *error) MUST_CHECK;

// jpeg_cut.c and jpeg.c
// Where in the source the previews and depth maps lie that a JPEG says are appended to it.
typedef struct {
    uint64_t start, end;
} JpegExtras;
bool jpeg_cut(Source *source, Packet *packet, JpegExtras *extras, Error *error) MUST_CHECK;
bool jpeg_decode(const Buffer *file, bool grey, Image *image, Error *error) MUST_CHECK;
bool jpeg_encode(const Image *picture, int quality, Buffer *out, Error *error) MUST_CHECK;

// bmp_cut.c, bmp_decode.c and bmp_writer.c
bool bmp_cut(Source *source, Packet *packet, Error *error) MUST_CHECK;
bool bmp_decode(const Buffer *file, bool grey, Image *image, Error *error) MUST_CHECK;
bool bmp_encode(const Image *picture, Buffer *out, Error *error) MUST_CHECK;

// tiff_cut.c, tiff_decode.c and tiff_writer.c
bool tiff_cut(Source *source, TiffPages *pages, Packet *packet, Error *error) MUST_CHECK;
// A field comes with its unknown pixels unmarked, and may be of the other kind.
bool tiff_decode(const Packet *packet, Content content, Image *image, Error *error) MUST_CHECK;
bool tiff_encode(const Image *image, Buffer *out, Error *error) MUST_CHECK;

// pnm.c: PNM and PFM
bool pnm_cut(Source *source, Packet *packet, Error *error) MUST_CHECK;
bool pnm_encode(const Image *picture, Buffer *out, Error *error) MUST_CHECK;
bool pfm_cut(Source *source, Packet *packet, Error *error) MUST_CHECK;
bool pfm_encode(const Image *map, Buffer *out, Error *error) MUST_CHECK;

// y4m.c and y4m_writer.c
typedef struct {
    Raster luma;
    Chroma chroma;
    bool rows_may_be_short; // until the first frame has shown
} Y4mStream;
bool y4m_read_header(Source *source, Y4mStream *stream, Error *error) MUST_CHECK;
bool y4m_cut(Source *source, Y4mStream *stream, Packet *packet, Error *error) MUST_CHECK;
bool y4m_decode_colour(const Packet *packet, Image *image, Error *error) MUST_CHECK;
bool y4m_encode_header(const Image *picture, double rate, Buffer *out, Error *error) MUST_CHECK;
bool y4m_encode(const Image *picture, Buffer *out, Error *error) MUST_CHECK;

// flo.c
bool flo_cut(Source *source, Packet *packet, Error *error) MUST_CHECK;
bool flo_encode(const Image *flow, Buffer *out, Error *error) MUST_CHECK;
// Appends (u, v) pairs, with `unknown` for both components of an unknown pixel.
bool flo_append_vectors(const Image *flow, float unknown, Buffer *out, Error *error) MUST_CHECK;

// npy.c
enum { NPY_MAX_AXES = 8 };
typedef struct {
    NumberType number;
    size_t axes;
    size_t shape[NPY_MAX_AXES], steps[NPY_MAX_AXES]; // steps in bytes
    size_t byte_count;
} NpyHeader;
bool npy_read_header(Source *source, NpyHeader *header, Error *error) MUST_CHECK;
// Says that the array is not shaped like `wanted`. Returns false.
bool npy_refuse_shape(const NpyHeader *header, const char *wanted, Error *error);
bool npy_cut(Source *source, Packet *packet, Error *error) MUST_CHECK;
bool npy_encode_header(const Image *image, Buffer *out, Error *error) MUST_CHECK;
