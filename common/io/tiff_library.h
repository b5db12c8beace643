// libtiff over bytes in memory. It never prints: its first complaint becomes the error.
#pragma once

#include "common/base/buffer.h"

#include <tiffio.h>

typedef struct {
    TIFF *tiff; // release it with TIFFClose()
    const Buffer *file;
    uint64_t position;
    bool complained;
    Error *error;
} TiffHandle;

// The handle must stay where it is while it is open.
bool tiff_library_open(TiffHandle *handle, const Buffer *file, Error *error) MUST_CHECK;

// Whether a call that says it `succeeded` did so without making up samples. If not, the handle's
// error says why.
bool tiff_library_check(TiffHandle *handle, bool succeeded) MUST_CHECK;
