// libtiff over a source or a packet, and what the files of this folder share. It never prints: its
// complaint becomes the error.
#pragma once

#include "common/io/codecs.h"

#include <tiffio.h>

// A packet holds the parts of its file that libtiff needs for one page: each an Extent and then its
// bytes. The first is the file's header, which is made to point to that page.
typedef struct {
    uint64_t offset, size;
} Extent;

// Set the first three members, and zero the rest. It must not move while it is open.
typedef struct TiffHandle {
    bool (*read)(struct TiffHandle *handle, uint64_t offset, size_t size, uint8_t *bytes);
    void *context;
    Error *error;
    TIFF *tiff; // release it with TIFFClose()
    uint64_t position;
    bool in_samples; // where any complaint is a failure; a directory may have odd tags
    bool failed, complained;
    bool guessed_sizes, guessed_extras; // libtiff has made up for a wrong or missing tag
} TiffHandle;

// Reads the first directory. `mode` is that of TIFFOpen().
bool tiff_open(TiffHandle *handle, const char *mode) MUST_CHECK;

// Whether a call that says it `succeeded` did so without making anything up. If not, the handle's
// error says why.
bool tiff_check(TiffHandle *handle, bool succeeded) MUST_CHECK;

// The value of a tag, or else its default, or else 0.
unsigned tiff_short(TIFF *tiff, uint32_t tag);
uint32_t tiff_long(TIFF *tiff, uint32_t tag);

// The values of a tag that libtiff may not know, or NULL.
const void *tiff_private_tag(TIFF *tiff, uint32_t tag, TIFFDataType type, uint32_t *count);

// stack.c: what a file's first directory says of all its pages.
// How many frames lie back to back from its samples on, if it is the only directory.
uint64_t tiff_count_stacked_frames(TIFF *tiff);
// Fails unless the pages are one sequence. It may leave a notice.
bool tiff_check_axes(TIFF *tiff, Packet *packet, Error *error) MUST_CHECK;

// samples.c: gives all samples of a page as they are stored, in whole bytes. YCbCr becomes RGB.
bool tiff_read_samples(TiffHandle *handle, Image *storage, Raster *raster) MUST_CHECK;
