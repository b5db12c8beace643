#include "common/io/reader.h"

#include "common/base/memory.h"
#include "common/io/codecs.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { PICTURE_MARK_BYTES = 10, LEAST_JPEG_MARKER = 0xc0 };

struct Reader {
    size_t frames;     // taken so far
    Format format;     // of the last frame
    bool between;      // just after a frame, whose trailer is still to be skipped
    bool finished;     // nothing more will be taken
    bool damaged_gap;  // bytes that are no frame lie between two frames
    JpegExtras extras; // of the last frame
    Y4mStream y4m;
    Source source;
};

Reader *reader_open(const char *path, Error *error) {
    Reader *reader = memory_allocate(1, sizeof *reader, error);
    if (reader && !source_open(&reader->source, path, error)) {
        free(reader);
        return NULL;
    }
    return reader;
}

void reader_close(Reader *reader) {
    if (reader)
        source_close(&reader->source);
    free(reader);
}

Source *reader_source(Reader *reader) {
    return &reader->source;
}

// Waits for no more bytes than it takes to tell, as a whole frame can be under a dozen. `size` is
// how many were seen.
static Format sniff(Source *source, size_t *size) {
    for (size_t wanted = 1;; wanted = *size + 1) {
        *size = source_fill(source, wanted);
        if (*size > FORMAT_SNIFF_BYTES)
            *size = FORMAT_SNIFF_BYTES;
        const Format format = format_sniff(source_bytes(source), *size);
        if (format != FORMAT_UNKNOWN || *size < wanted || *size == FORMAT_SNIFF_BYTES)
            return format;
    }
}

static void skip_padding(Source *source) {
    for (int byte; (byte = source_peek(source)) == 0 || (byte > 0 && isspace(byte));)
        source_advance(source, 1);
}

static void skip_to(Source *source, uint64_t position) {
    for (size_t held; source->position < position && (held = source_fill(source, 1)) > 0;)
        source_advance(source, held < position - source->position
                                   ? held
                                   : (size_t)(position - source->position));
}

// Looks for a PNG or JPEG by a mark too long to turn up by chance.
static bool find_picture(Source *source) {
    for (; source_fill(source, PICTURE_MARK_BYTES) >= PICTURE_MARK_BYTES;
         source_advance(source, 1)) {
        const uint8_t *bytes = source_bytes(source);
        if (bytes[0] != 0x89 && bytes[0] != 0xff)
            continue;
        const Format format = format_sniff(bytes, PICTURE_MARK_BYTES);
        // A JPEG's first segment is EXIF, or else short.
        const bool opens_segment =
            memcmp(bytes + 6, "Exif", 4) == 0 || (bytes[3] >= LEAST_JPEG_MARKER && bytes[4] == 0);
        if (format == FORMAT_PNG || (format == FORMAT_JPEG && opens_segment))
            return true;
    }
    return false;
}

// Whether the input ends inside the signature of a PNG or JPEG.
static bool is_cut_signature(const uint8_t *start, size_t size) {
    return (size == 2 && memcmp(start, "\xff\xd8", size) == 0) ||
           (size < 8 && memcmp(start, "\x89PNG\r\n\x1a", size) == 0);
}

// Cameras and editors append previews, videos and notes to a JPEG or PNG. These are no frames.
static void skip_appendix(Reader *reader) {
    Source *source = &reader->source;
    if (reader->extras.end > source->position && source->position == reader->extras.start) {
        skip_to(source, reader->extras.end);
        skip_padding(source);
    }
    size_t size = 0;
    if (sniff(source, &size) != FORMAT_UNKNOWN || is_cut_signature(source_bytes(source), size))
        return;
    if (format_is_foreign_picture(source_bytes(source), size))
        return;
    // A lone file ends here, whatever its appendix holds. A stream must not lose frames unseen.
    const bool lone_file = source->is_regular && reader->frames == 1;
    reader->damaged_gap = !lone_file && find_picture(source);
    reader->finished = !reader->damaged_gap && source->failure == 0;
}

bool reader_at_end(Reader *reader) {
    if (reader->between) {
        reader->between = false;
        skip_padding(&reader->source);
        if (reader->format == FORMAT_JPEG || reader->format == FORMAT_PNG)
            skip_appendix(reader);
    }
    return reader->finished || (reader->frames > 0 && source_peek(&reader->source) == SOURCE_END &&
                                reader->source.failure == 0);
}

static bool refuse_unknown(const Reader *reader, size_t size, Error *error) {
    const uint8_t *start = source_bytes(&reader->source);
    if (!source_check(&reader->source, error) || !format_check_foreign(start, size, error))
        return false;
    if (size == 0)
        return error_set(error, "the %s is empty", reader->source.is_regular ? "file" : "input");
    if (is_cut_signature(start, size) || (reader->frames > 0 && size < 4))
        return error_set(error, "truncated picture");
    if (reader->frames > 0)
        return error_set(error, "damaged stream: what follows the last %s frame is not a frame",
                         format_title(reader->format));
    return error_set(error, "%s, not PNG, JPEG, PNM, PFM, Y4M, .flo or .npy",
                     format_is_text(start, size) ? "text" : "an unknown format");
}

static bool cut(Reader *reader, Packet *packet, Error *error) {
    Source *source = &reader->source;
    if (reader->damaged_gap)
        return error_set(error, "damaged stream: bytes that are no picture lie between two frames");
    size_t size = 0;
    const bool within_y4m = reader->format == FORMAT_Y4M && source_peek(source) == 'F';
    packet->format = within_y4m ? FORMAT_Y4M : sniff(source, &size);
    switch (packet->format) {
    case FORMAT_PNG:
        return png_cut(source, packet, error);
    case FORMAT_JPEG:
        return jpeg_cut(source, packet, &reader->extras, error);
    case FORMAT_PNM:
        return pnm_cut(source, packet, error);
    case FORMAT_PFM:
        return pfm_cut(source, packet, error);
    case FORMAT_Y4M:
        return (within_y4m || y4m_read_header(source, &reader->y4m, error)) &&
               y4m_cut(source, &reader->y4m, packet, error);
    case FORMAT_FLO:
        return flo_cut(source, packet, error);
    case FORMAT_NPY:
        return npy_cut(source, packet, error);
    case FORMAT_PLY:
        return error_set(error, "a PLY point cloud, not a picture or a field");
    default:
        return refuse_unknown(reader, size, error);
    }
}

bool reader_next(Reader *reader, Packet *packet, Error *error) {
    if (reader_at_end(reader))
        return error_set(error, "there are no more frames");
    *packet = (Packet){.bytes = packet->bytes};
    packet->bytes.size = 0;
    reader->extras = (JpegExtras){0};
    if (!cut(reader, packet, error)) {
        reader->finished = true;
        return false;
    }
    reader->frames++;
    reader->format = packet->format;
    reader->between = true;
    return true;
}

bool reader_skip(Reader *reader, Packet *scratch, Error *error) {
    reader->source.skips = true;
    const bool done = reader_next(reader, scratch, error);
    reader->source.skips = false;
    return done;
}

bool reader_read_single(const char *path, Packet *packet, Error *error) {
    Reader *reader = reader_open(path, error);
    bool done = reader && reader_next(reader, packet, error);
    if (done && !reader_at_end(reader)) {
        Packet second = {0};
        done = reader_next(reader, &second, error) &&
               error_set(error, "holds several frames where one is expected");
        buffer_free(&second.bytes);
    }
    reader_close(reader);
    return done;
}

bool reader_holds_text(Reader *reader) {
    size_t size = 0;
    return sniff(&reader->source, &size) == FORMAT_UNKNOWN &&
           format_is_text(source_bytes(&reader->source), size);
}
