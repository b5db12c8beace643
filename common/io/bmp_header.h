// The layout of Windows and OS/2 bitmaps.
#pragma once

#include "common/io/raster.h"

// Places in the file. The OS/2 header of 12 bytes has others from the width on.
enum { AT_FILE_SIZE = 2, AT_PIXELS = 10, AT_HEADER = 14, AT_WIDTH = 18, AT_HEIGHT = 22 };
enum { AT_PLANES = 26, AT_BITS = 28, AT_COMPRESSION = 30, AT_PIXEL_BYTES = 34 };
enum { AT_COLOUR_COUNT = 46, AT_MASKS = 54, AT_PROFILE = 126, AT_PROFILE_BYTES = 130 };
enum { CORE_AT_HEIGHT = 20, CORE_AT_BITS = 24 };
enum { CORE_HEADER = 12, SHORT_HEADER = 16, INFO_HEADER = 40, OS2_HEADER = 64, V5_HEADER = 124 };
enum { PLAIN, RLE8, RLE4, MASKS, MASKS_WITH_ALPHA = 6 };
enum { MOST_COLOURS = 256 };

typedef struct {
    size_t size; // of the header that starts at AT_HEADER
    size_t width, height, bits, compression;
    bool top_down;
    size_t pixels, pixel_bytes; // where they start, and how many
    size_t row_bytes;
} BmpHeader;

static inline size_t bmp_number(const uint8_t *file, size_t place, size_t size) {
    return (size_t)unsigned_value(file + place, size, false);
}

// 0 where the header is too short to have the field.
static inline size_t bmp_field(const uint8_t *file, size_t place) {
    return place + 4 <= AT_HEADER + bmp_number(file, AT_HEADER, 4) ? bmp_number(file, place, 4) : 0;
}

static inline bool bmp_has_runs(const BmpHeader *header) {
    return header->compression == RLE8 || header->compression == RLE4;
}

static inline bool bmp_has_masks(const BmpHeader *header) {
    return header->compression == MASKS || header->compression == MASKS_WITH_ALPHA;
}

// `file` holds all of the header.
bool bmp_parse_header(const uint8_t *file, BmpHeader *header, Error *error) MUST_CHECK;
