// Demuxes a file or a pipe into encoded frames. That is quick and serial; decode.h does the slow
// part, on any thread. Errors give the cause alone: the caller names the file.
#pragma once

#include "common/base/buffer.h"
#include "common/io/format.h"
#include "common/io/raster.h"
#include "common/io/source.h"

// The Cb and Cr planes that follow the Y plane of a Y4M frame.
typedef struct {
    size_t planes; // 0 for grey, 2, or 3 with alpha
    unsigned shift_x, shift_y;
    size_t row_step; // in bytes
    bool full_range;
} Chroma;

static inline size_t chroma_side(size_t luma_side, unsigned shift) {
    return (luma_side + ((size_t)1 << shift) - 1) >> shift;
}

enum { Y4M_LINE_SIZE = 1024 };

// Where samples lie that were left in their file.
typedef struct {
    uint64_t inode, offset;
    size_t count; // 0 for none
} Deferred;

// One encoded frame, complete in itself. Its storage is reused from frame to frame.
typedef struct {
    Format format;
    Buffer bytes;  // a whole PNG, JPEG or BMP, or the parts of a TIFF page; else the samples alone
    Raster raster; // how those samples lie
    int orientation; // as EXIF data among the bytes gives it, or 0
    Chroma chroma;
    char y4m_header[Y4M_LINE_SIZE], y4m_frame[Y4M_LINE_SIZE]; // the lines as they were read
    const char *notice; // for the user, with the first frame of an input; or NULL
    Deferred deferred;
} Packet;

// A hash of all that decides what the packet decodes to. Its samples must be loaded.
uint64_t packet_hash(const Packet *packet);

typedef struct Reader Reader;

// Opens a file, a FIFO, or stdin for "-". Reads nothing yet.
Reader *reader_open(const char *path, Error *error) MUST_CHECK;
void reader_close(Reader *reader);

// Whether the frames are over. Waits for the next byte on a pipe. False before the first frame,
// so that reader_next() reports an empty input, and false when a read failed.
bool reader_at_end(Reader *reader);

// Takes the next frame, waiting for no byte beyond it. After a failure the reader is at its end.
bool reader_next(Reader *reader, Packet *packet, Error *error) MUST_CHECK;

// The frame that reader_next() will give, or NULL where it will fail.
const Packet *reader_peek(Reader *reader);

// Makes the reader take its whole input as one list of points, which no first bytes tell from other
// text or arrays. The packet holds the Points.
void reader_expect_points(Reader *reader);

// Makes the reader give the pages of a TIFF even where they are channels, or slices of moments.
void reader_take_hyperstacks(Reader *reader);

// Makes the reader leave the samples of Y4M frames in a regular file, so that several threads can
// load them at once. Each packet then needs packet_load_samples(), with the reader's path.
void reader_defer_samples(Reader *reader);
bool packet_load_samples(Packet *packet, const char *path, bool grey, Error *error) MUST_CHECK;

// Passes the next frame as cheaply as its format allows, and fails where reader_next() would.
// `scratch` only lends its storage.
bool reader_skip(Reader *reader, Packet *scratch, Error *error) MUST_CHECK;

// Reads the only frame of a file; a file with more is an error.
bool reader_read_single(const char *path, Packet *packet, Error *error) MUST_CHECK;

// Whether the input starts with text instead of a frame. Consumes nothing.
bool reader_holds_text(Reader *reader);

// The bytes themselves, for input that is not frames.
Source *reader_source(Reader *reader);
