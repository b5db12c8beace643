#include "common/io/reader.h"

#include "common/base/memory.h"
#include "common/io/codecs.h"
#include "common/io/points.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { PICTURE_MARK_BYTES = 18, MOST_SPARE_BYTES = 64, LEAST_JPEG_MARKER = 0xc0 };

// What reader_peek() has cut.
typedef struct {
    bool waiting, sound;
    Packet packet;
    Error error;
} Peeked;

struct Reader {
    char *path;
    size_t files;      // back to back, begun so far; a TIFF's pages are one
    size_t frames;     // taken so far
    Format format;     // of the last frame
    bool between;      // just after a frame, whose trailer is still to be skipped
    bool finished;     // nothing more will be taken
    bool damaged_gap;  // bytes that are no frame lie between two frames
    JpegExtras extras; // of the last frame
    Y4mStream y4m;
    TiffPages tiff;
    bool within_tiff; // the last frame's file has more pages
    bool expects_points, defers_samples;
    Peeked peeked;
    Source source;
};

Reader *reader_open(const char *path, Error *error) {
    Reader *reader = memory_allocate(1, sizeof *reader, error);
    char *copy = reader ? memory_copy_text(path, error) : NULL;
    if (!copy || !source_open(&reader->source, path, error)) {
        free(copy);
        free(reader);
        return NULL;
    }
    reader->path = copy;
    return reader;
}

void reader_close(Reader *reader) {
    if (!reader)
        return;
    source_close(&reader->source);
    tiff_pages_free(&reader->tiff);
    buffer_free(&reader->peeked.packet.bytes);
    free(reader->path);
    free(reader);
}

void reader_expect_points(Reader *reader) {
    reader->expects_points = true;
}

void reader_defer_samples(Reader *reader) {
    reader->defers_samples = reader->source.is_regular;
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

// Looks for a picture by a mark too long to turn up by chance. EXIF data starts like a TIFF, so
// that is sought only after another.
static bool find_picture(Source *source, Format last) {
    for (; source_fill(source, PICTURE_MARK_BYTES) >= PICTURE_MARK_BYTES;
         source_advance(source, 1)) {
        const uint8_t *bytes = source_bytes(source);
        if (bytes[0] != 0x89 && bytes[0] != 0xff && bytes[0] != 'B' && last != FORMAT_TIFF)
            continue;
        const Format format = format_sniff(bytes, PICTURE_MARK_BYTES);
        // A JPEG's first segment is EXIF, or else short.
        const bool opens_segment =
            memcmp(bytes + 6, "Exif", 4) == 0 || (bytes[3] >= LEAST_JPEG_MARKER && bytes[4] == 0);
        if (format == FORMAT_PNG || (format == FORMAT_JPEG && opens_segment) ||
            ((format == FORMAT_BMP || format == FORMAT_TIFF) && format == last))
            return true;
    }
    return false;
}

// Some writers end a TIFF with a few bytes that nothing points to: too few to be a damaged frame.
static bool skip_to_near_tiff(Source *source) {
    const size_t filled = source_fill(source, MOST_SPARE_BYTES);
    const size_t held = filled < MOST_SPARE_BYTES ? filled : MOST_SPARE_BYTES; // as on any pipe
    for (size_t spare = 0; spare < held; spare++) {
        if (format_sniff(source_bytes(source) + spare, held - spare) == FORMAT_TIFF) {
            source_advance(source, spare);
            return true;
        }
    }
    return false;
}

// Whether the input ends inside the signature of a picture.
static bool is_cut_signature(const uint8_t *start, size_t size) {
    return (size == 2 && memcmp(start, "\xff\xd8", size) == 0) ||
           (size < 8 && memcmp(start, "\x89PNG\r\n\x1a", size) == 0) ||
           (size < 4 && (memcmp(start, "II*", size) == 0 || memcmp(start, "MM\0", size) == 0)) ||
           (size < PICTURE_MARK_BYTES && memcmp(start, "BM", size < 2 ? size : 2) == 0);
}

// Cameras and editors append previews, videos and notes to a picture. These are no frames.
static void skip_appendix(Reader *reader) {
    Source *source = &reader->source;
    if (reader->extras.end > source->position && source->position == reader->extras.start) {
        source_pass(source, reader->extras.end - source->position);
        skip_padding(source);
    }
    size_t size = 0;
    if (sniff(source, &size) != FORMAT_UNKNOWN || is_cut_signature(source_bytes(source), size))
        return;
    if (format_is_foreign_picture(source_bytes(source), size))
        return;
    if (reader->format == FORMAT_TIFF && skip_to_near_tiff(source))
        return;
    // A lone file ends here, whatever its appendix holds. A stream must not lose frames unseen.
    const bool lone_file = source->is_regular && reader->files == 1;
    reader->damaged_gap = !lone_file && find_picture(source, reader->format);
    reader->finished = !reader->damaged_gap && source->failure == 0;
}

bool reader_at_end(Reader *reader) {
    if (reader->peeked.waiting)
        return false;
    if (reader->between) {
        reader->between = false;
        const Format format = reader->format;
        reader->within_tiff = format == FORMAT_TIFF && tiff_has_page(&reader->tiff);
        if (reader->within_tiff)
            return false;
        skip_padding(&reader->source);
        if (format == FORMAT_JPEG || format == FORMAT_PNG || format == FORMAT_BMP ||
            format == FORMAT_TIFF)
            skip_appendix(reader);
    }
    return reader->finished ||
           (reader->frames > 0 && !reader->within_tiff &&
            source_peek(&reader->source) == SOURCE_END && reader->source.failure == 0);
}

static bool refuse_unknown(const Reader *reader, size_t size, Error *error) {
    const uint8_t *start = source_bytes(&reader->source);
    const char *video = format_video_title(start, size);
    const bool named = reader->source.is_regular && !reader->source.is_stdin;
    if (video)
        return video_refuse(video, named ? reader->path : NULL, error);
    if (!source_check(&reader->source, error) || !format_check_foreign(start, size, error))
        return false;
    if (size == 0)
        return error_set(error, "the %s is empty", reader->source.is_regular ? "file" : "input");
    if (is_cut_signature(start, size) || (reader->frames > 0 && size < 4))
        return error_set(error, "truncated picture");
    if (reader->frames > 0)
        return error_set(error, "damaged stream: what follows the last %s frame is not a frame",
                         format_title(reader->format));
    return error_set(error, "%s, not PNG, JPEG, TIFF, BMP, PNM, PFM, Y4M, .flo or .npy",
                     format_is_text(start, size) ? "text" : "an unknown format");
}

static bool cut_points(Reader *reader, Packet *packet, Error *error) {
    PointNotes notes = {0};
    reader->finished = true;
    return points_read(&reader->source, &packet->bytes, &notes, error) &&
           (!notes.has_other_frames ||
            error_set(error, "the table has several frames, where a list of points has one"));
}

static bool locate_y4m_frame(Reader *reader, Packet *packet, Error *error) {
    Source *source = &reader->source;
    const bool skipped_anyway = source->skips;
    uint64_t end = 0, left = 0;
    source->skips = true;
    source->skipped = 0;
    const bool found = y4m_cut(source, &reader->y4m, packet, error) &&
                       (source_locate(source, &end, &left) || source_check(source, error));
    source->skips = skipped_anyway;
    if (found)
        packet->deferred = (Deferred){source->inode, end - source->skipped, source->skipped};
    return found;
}

bool packet_load_samples(Packet *packet, const char *path, bool grey, Error *error) {
    const Deferred deferred = packet->deferred;
    if (deferred.count == 0)
        return true;
    const size_t count = grey ? raster_byte_count(&packet->raster) : deferred.count;
    Reader *reader = reader_open(path, error);
    uint8_t *samples = reader ? buffer_extend(&packet->bytes, count, error) : NULL;
    const bool done = samples &&
                      (reader->source.inode == deferred.inode ||
                       error_set(error, "the file was replaced while it was being read")) &&
                      (source_read_at(&reader->source, deferred.offset, count, samples) ||
                       source_ran_out(&reader->source, "Y4M", error));
    reader_close(reader);
    return done;
}

static bool cut(Reader *reader, Packet *packet, Error *error) {
    Source *source = &reader->source;
    if (reader->expects_points)
        return cut_points(reader, packet, error);
    if (reader->damaged_gap)
        return error_set(error, "damaged stream: bytes that are no picture lie between two frames");
    size_t size = 0;
    const bool within_y4m = reader->format == FORMAT_Y4M && source_peek(source) == 'F';
    packet->format = within_y4m || reader->within_tiff ? reader->format : sniff(source, &size);
    reader->files += !reader->within_tiff;
    switch (packet->format) {
    case FORMAT_PNG:
        return png_cut(source, packet, error);
    case FORMAT_JPEG:
        return jpeg_cut(source, packet, &reader->extras, error);
    case FORMAT_BMP:
        return bmp_cut(source, packet, error);
    case FORMAT_TIFF:
        return tiff_cut(source, &reader->tiff, packet, error);
    case FORMAT_PNM:
        return pnm_cut(source, packet, error);
    case FORMAT_PFM:
        return pfm_cut(source, packet, error);
    case FORMAT_Y4M:
        return (within_y4m || y4m_read_header(source, &reader->y4m, error)) &&
               (reader->defers_samples ? locate_y4m_frame(reader, packet, error)
                                       : y4m_cut(source, &reader->y4m, packet, error));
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

static bool take_peeked(Peeked *peeked, Packet *packet, Error *error) {
    buffer_free(&packet->bytes);
    *packet = peeked->packet;
    peeked->packet = (Packet){0};
    peeked->waiting = false;
    return peeked->sound || error_set(error, "%s", peeked->error.text);
}

bool reader_next(Reader *reader, Packet *packet, Error *error) {
    if (reader->peeked.waiting)
        return take_peeked(&reader->peeked, packet, error);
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

const Packet *reader_peek(Reader *reader) {
    Peeked *peeked = &reader->peeked;
    if (!peeked->waiting)
        peeked->sound = reader_next(reader, &peeked->packet, &peeked->error);
    peeked->waiting = true;
    return peeked->sound ? &peeked->packet : NULL;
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
