// What each format offers to reader.c, decode.c and encode.c. format.c has the table.
#pragma once

#include "common/io/decode.h"

#include <limits.h>

// Where in the source the pictures lie that a JPEG says are appended to it.
typedef struct {
    uint64_t start, end; // of previews and depth maps
    bool has_views;      // others are frames, as in a stereo camera's MPO
} JpegExtras;

// What demuxing keeps from one frame to the next.
typedef struct {
    char path[PATH_MAX];
    bool within_file; // the next frame belongs to the same file as the last
    bool takes_hyperstacks;
    JpegExtras jpeg;
    struct TiffStack *tiff;
    Packet y4m; // what all frames of the video share
    Source source;
} Demuxer;

typedef enum { CHANNELS_GREY, CHANNELS_COLOUR, CHANNELS_WITH_ALPHA } Channels;

// Starts at the signature, unless it is within a file, and moves one frame into an empty packet.
typedef bool Demux(Demuxer *demuxer, Packet *packet, Error *error);
// After a frame: whether the same file has another, or a fault, to give.
typedef bool HasMore(Demuxer *demuxer);
// Does not turn the picture. It may give RGB for grey, and gives any alpha last.
typedef bool Decode(const Packet *packet, Channels channels, Image *image, Error *error);
// For a format whose samples need not fit an Image. The raster tells how they lie in `storage`.
typedef bool Unpack(const Packet *packet, Image *storage, Raster *raster, Error *error);
// Both append. The raster is packed, and in the host's byte order.
typedef bool Encode(const Image *image, Buffer *out, Error *error);
typedef bool EncodeRaster(const Raster *raster, const void *samples, Buffer *out, Error *error);

typedef struct {
    const char *bytes; // '?' matches any byte, and '_' white space or the # of a comment
    size_t size;
} Signature;

typedef struct {
    const char *title;
    const char *names[4];    // the extensions; the first is the word for -f
    Signature signatures[6]; // the first bytes that tell it
    Demux *demux;
    HasMore *has_more;
    Decode *decode; // without this or `unpack`, the packet holds a plain raster
    Unpack *unpack;
    Encode *encode;
    EncodeRaster *encode_raster;
    SampleType deepest; // that `encode` takes; floats exclude integers
    bool holds_fields;
    bool has_appendix; // cameras and editors append to its files
} Codec;

const Codec *format_codec(Format format);

Demux png_demux, jpeg_demux, tiff_demux, bmp_demux, pnm_demux, pfm_demux, y4m_demux, flo_demux,
    npy_demux;
HasMore tiff_has_more, y4m_has_more;
Decode png_decode, jpeg_decode, bmp_decode, y4m_decode;
Unpack tiff_unpack;
Encode png_encode, jpeg_encode, bmp_encode, pnm_encode, pfm_encode, y4m_encode, flo_encode,
    kitti_encode;
EncodeRaster tiff_encode, npy_encode;

void tiff_close(struct TiffStack *stack);
bool jpeg_encode_at(const Image *picture, int quality, Buffer *out, Error *error) MUST_CHECK;
bool kitti_decode(const Raster *raster, const uint8_t *bytes, Image *field,
                  Error *error) MUST_CHECK;

// Appends (u, v) pairs, with `unknown` for both components of an unknown pixel.
bool flo_append_vectors(const Image *flow, float unknown, Buffer *out, Error *error) MUST_CHECK;

// Says how to pipe in the demuxer's input, a video of the format `title`. Returns false.
bool video_refuse(const char *title, const Demuxer *demuxer, Error *error);

// Gives CONTENT_MASK from what decode_stored() gave.
bool mask_decode(const Raster *raster, const uint8_t *bytes, Image *mask, Error *error) MUST_CHECK;

// EXIF and MPF data are TIFF directories. Where the first is damaged or silent, it gives 1.
int exif_orientation(const uint8_t *tiff, size_t size);
void exif_find_appended(const uint8_t *tiff, size_t size, uint64_t position, JpegExtras *extras);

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
bool npy_encode_header(const Raster *raster, Buffer *out, Error *error) MUST_CHECK;
