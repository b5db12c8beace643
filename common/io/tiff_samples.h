// The samples of a TIFF page, as they are stored.
#pragma once

#include "common/io/raster.h"
#include "common/io/tiff_library.h"

typedef struct {
    size_t width, height;
    size_t samples; // of a pixel
    unsigned bits;  // of a sample
    NumberKind kind;
    bool planar;
} TiffLayout;

bool tiff_read_layout(TIFF *tiff, TiffLayout *layout, Error *error) MUST_CHECK;

// Fails where `stored` bytes cannot fill the page, which spares its memory.
bool tiff_check_amount(TIFF *tiff, const TiffLayout *layout, uint64_t stored,
                       Error *error) MUST_CHECK;

// Gives the first `channels` samples of each pixel. Unsigned ones of up to 16 bits stay integers,
// and all others become floats. `white` is the largest value of their depth.
bool tiff_read_samples(TiffHandle *handle, const TiffLayout *layout, size_t channels, Image *image,
                       Error *error) MUST_CHECK;

// Gives 8-bit YCbCr, subsampled or not, as RGB.
bool tiff_read_ycbcr(TiffHandle *handle, const TiffLayout *layout, Image *image,
                     Error *error) MUST_CHECK;
