// Packets to images. Thread-safe. `image` may hold an earlier frame, whose storage is reused.
#pragma once

#include "common/base/image.h"
#include "common/io/reader.h"

typedef enum {
    CONTENT_GREY,      // 1 channel at the file's depth, orientation applied
    CONTENT_COLOUR,    // likewise, with 3 channels where the file has colour
    CONTENT_MASK,      // likewise, as it was drawn: zero where it is transparent or has no data
    CONTENT_FLOW,      // .flo, KITTI PNG, float TIFF or .npy
    CONTENT_DISPARITY, // PFM, KITTI PNG, float TIFF or .npy
    CONTENT_FIELD,     // flow or disparity, whichever the file holds: see `channels`
    CONTENT_POINTS,    // a row of x and y for each, of any number; see reader_expect_points()
} Content;

static inline bool content_is_picture(Content content) {
    return content == CONTENT_GREY || content == CONTENT_COLOUR || content == CONTENT_MASK;
}

bool decode_packet(const Packet *packet, Content content, Image *image, Error *error) MUST_CHECK;

// A picture with every value as its file holds it, upright. The raster is packed and in the host's
// byte order, and tells how the data of `storage` lies. Of that, only the sides mean anything.
bool decode_stored(const Packet *packet, Image *storage, Raster *raster, Error *error) MUST_CHECK;

// Whether a decoded picture's samples were floats in its file, and not integers that needed them.
static inline bool image_holds_reals(const Image *picture) {
    return picture->type == SAMPLE_F32 && picture->white == 1;
}

// Reads a file of one frame. The error names the file.
bool decode_file(const char *path, Content content, Image *image, Error *error) MUST_CHECK;
