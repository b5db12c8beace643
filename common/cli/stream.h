// Reads one operand from start to end, a frame at a time: pictures, fields or tables. Errors give
// the cause alone.
#pragma once

#include "common/cli/frame.h"

// A zeroed one is closed.
typedef struct {
    bool open;
    size_t operand;
    Content content;
    Reader *reader;       // NULL where `fault` says why not
    KeypointReader table; // over `reader`
    size_t next;          // the index of the next frame
    bool broken;
    Error fault;
    Packet scratch;
    Keypoints scratch_points;
} Stream;

// Closes what was open. `reader` is NULL, or the operand's, to be taken over. Nothing is read, so
// that the writer of two FIFOs can get going. A failure comes with the first frame.
void stream_open(Stream *stream, size_t operand, const char *path, Content content, Reader *reader);
void stream_close(Stream *stream);

// Before the first frame of a table: whether it has several frame numbers.
bool stream_holds_several(Stream *stream);

// Waits for the next byte of a pipe. A frame that failed is the last.
bool stream_is_over(Stream *stream);

// Both pass one frame. A failure is in `fault`; stream_take() also fails the frame with it.
bool stream_take(Stream *stream, SourceFrame *frame);
bool stream_skip(Stream *stream);
