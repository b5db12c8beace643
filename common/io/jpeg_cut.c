// Finds where a JPEG ends. Segments are passed by their length, since a thumbnail inside one has an
// end marker of its own.
#include "common/io/codecs.h"
#include "common/io/exif.h"

#include <string.h>

enum {
    MARKER_PREFIX = 0xff,
    MARKER_LEAST = 0xc0, // anything lower is a stuffed byte of coded data
    MARKER_HUFFMAN = 0xc4,
    MARKER_ARITHMETIC = 0xcc,
    MARKER_LAST_FRAME = 0xcf, // all up to here start a frame, but for those two of tables
    MARKER_FIRST_RESTART = 0xd0,
    MARKER_LAST_RESTART = 0xd7,
    MARKER_START = 0xd8,
    MARKER_END = 0xd9,
    MARKER_APP2 = 0xe2,
};

// Moves bytes up to and including the next marker that is not part of coded data.
static bool take_through_marker(Source *source, Buffer *file, int *marker, Error *error) {
    for (;;) {
        const size_t held = source_fill(source, 2);
        if (held < 2)
            return source_ran_out(source, "JPEG", error);
        const uint8_t *start = source_bytes(source), *last = start + held - 1;
        for (const uint8_t *at = start; (at = memchr(at, MARKER_PREFIX, (size_t)(last - at)));
             at++) {
            *marker = at[1];
            if (*marker >= MARKER_LEAST && *marker != MARKER_PREFIX &&
                (*marker < MARKER_FIRST_RESTART || *marker > MARKER_LAST_RESTART))
                return source_take(source, (size_t)(at + 2 - start), "JPEG", file, error);
        }
        if (!source_take(source, held - 1, "JPEG", file, error))
            return false;
    }
}

static void note_extras(const uint8_t *segment, size_t size, uint64_t position,
                        JpegExtras *extras) {
    static const char name[] = "MPF";
    uint64_t start = 0, end = 0;
    if (size > sizeof name && memcmp(segment, name, sizeof name) == 0 &&
        exif_find_appended(segment + sizeof name, size - sizeof name, &start, &end))
        *extras = (JpegExtras){position + sizeof name + start, position + sizeof name + end};
}

static bool starts_frame(int marker) {
    return marker <= MARKER_LAST_FRAME && marker != MARKER_HUFFMAN && marker != MARKER_ARITHMETIC;
}

// Other faults of the segment are left to the decoder, which fails this frame alone.
static bool check_frame_size(const uint8_t *segment, size_t size, Error *error) {
    enum { HEIGHT_AT = 1, WIDTH_AT = 3, SIDE_BYTES = 2 };
    if (size < WIDTH_AT + SIDE_BYTES)
        return true;
    const size_t width = (size_t)unsigned_value(segment + WIDTH_AT, SIDE_BYTES, true);
    const size_t height = (size_t)unsigned_value(segment + HEIGHT_AT, SIDE_BYTES, true);
    return width == 0 || height == 0 || image_check_size(width, height, error);
}

bool jpeg_cut(Source *source, Packet *packet, JpegExtras *extras, Error *error) {
    Buffer *file = &packet->bytes;
    if (!source_take(source, 2, "JPEG", file, error))
        return false;
    for (;;) {
        int marker = 0;
        if (!take_through_marker(source, file, &marker, error))
            return false;
        if (marker == MARKER_END)
            return true;
        if (marker == MARKER_START)
            return error_set(error, "truncated JPEG: another starts before its end");
        if (!source_take(source, 2, "JPEG", file, error))
            return false;
        const size_t length = (size_t)unsigned_value(file->data + file->size - 2, 2, true);
        const size_t size = length > 2 ? length - 2 : 0;
        if (!source_take(source, size, "JPEG", file, error))
            return false;
        const uint8_t *segment = file->data + file->size - size;
        if (starts_frame(marker) && !check_frame_size(segment, size, error))
            return false;
        if (marker == MARKER_APP2)
            note_extras(segment, size, source->position - size, extras);
    }
}
