// What lies between two frames of a file or a pipe, and where the next one starts.
#pragma once

#include "common/io/codecs.h"

// The format of what comes next. Waits for no more bytes than it takes to tell, as a whole frame
// can be under a dozen. `size` is how many were seen.
Format gap_sniff(Source *source, size_t *size);

// Whether the input ends inside the signature of a picture.
bool gap_is_cut_signature(const uint8_t *start, size_t size);

// Passes zeros and white space.
void gap_skip_padding(Source *source);

typedef enum {
    GAP_GOES_ON, // a frame follows, or a fault that reading one will report
    GAP_DAMAGED, // bytes that are no frame lie between two frames
    GAP_LAST,    // no frame follows
} GapEnd;

// Cameras and editors append previews, videos and notes to a picture. These are no frames. `last`
// is the picture's format, and `first` says that none came before it.
GapEnd gap_skip_appendix(Demuxer *demuxer, Format last, bool first);
