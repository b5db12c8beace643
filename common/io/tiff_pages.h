// Walks the pages of a TIFF, past previews and masks.
#pragma once

#include "common/io/tiff_file.h"

// The strips or tiles of a page.
typedef struct {
    Buffer offsets, sizes;      // of uint64_t
    uint64_t start, end, total; // the span that holds them, and the sum of their sizes
} TiffBlocks;

// Starts zeroed.
typedef struct {
    TiffFile file;
    TiffDirectory directory;
    TiffBlocks blocks;
    uint64_t frames, taken; // of the directory; no frames between two files
    bool known_to_end;      // the chain of directories has no loop
    bool failed;            // while looking for the next page
    Error failure;
} TiffPages;

// Goes from the signature to the first page.
bool tiff_pages_start(TiffPages *pages, Source *source, Error *error) MUST_CHECK;

// After a page: whether tiff_cut() has another of the same file to give, or an error. If not, the
// source has moved to the end of that file.
bool tiff_pages_has_more(TiffPages *pages);

void tiff_pages_free(TiffPages *pages);
