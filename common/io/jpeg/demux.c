// Finds where a JPEG ends. Segments are passed by their length, since a thumbnail inside one has an
// end marker of its own.
#include "common/io/codecs.h"

#include <string.h>

enum {
    MARKER_PREFIX = 0xff,
    MARKER_LEAST = 0xc0, // anything lower is a stuffed byte of coded data
    MARKER_FIRST_RESTART = 0xd0,
    MARKER_LAST_RESTART = 0xd7,
    MARKER_START = 0xd8,
    MARKER_END = 0xd9,
    MARKER_APP1 = 0xe1,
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

bool jpeg_demux(Demuxer *demuxer, Packet *packet, Error *error) {
    static const char exif[] = "Exif\0", index[] = "MPF";
    Source *source = &demuxer->source;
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
        if (marker == MARKER_APP1 && size > sizeof exif &&
            memcmp(segment, exif, sizeof exif) == 0 && packet->orientation == 0)
            packet->orientation = exif_orientation(segment + sizeof exif, size - sizeof exif);
        if (marker == MARKER_APP2 && size > sizeof index &&
            memcmp(segment, index, sizeof index) == 0)
            exif_find_appended(segment + sizeof index, size - sizeof index,
                               source->position - size + sizeof index, &demuxer->jpeg);
    }
}
