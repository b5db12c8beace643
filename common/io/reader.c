#include "common/io/reader.h"

#include "common/base/hash.h"
#include "common/base/memory.h"
#include "common/io/gap.h"
#include "common/io/text/points.h"

#include <stdlib.h>
#include <zlib.h>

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

static void skip_appendix(Reader *reader) {
    const bool lone_file = reader->source.is_regular && reader->files == 1;
    const GapEnd end =
        gap_skip_appendix(&reader->source, reader->format, reader->extras, lone_file);
    reader->damaged_gap = end == GAP_DAMAGED;
    reader->finished = end == GAP_LAST;
}

bool reader_at_end(Reader *reader) {
    if (reader->peeked.waiting)
        return false;
    if (reader->between) {
        reader->between = false;
        const Format format = reader->format;
        reader->within_tiff = format == FORMAT_TIFF && tiff_pages_has_more(&reader->tiff);
        if (reader->within_tiff)
            return false;
        gap_skip_padding(&reader->source);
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
    if (gap_is_cut_signature(start, size) || (reader->frames > 0 && size < 4))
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
    packet->deferred.count = 0;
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

uint64_t packet_hash(const Packet *packet) {
    const Raster *raster = &packet->raster;
    const Chroma *chroma = &packet->chroma;
    const uint64_t parts[] = {crc32_z(0, packet->bytes.data, packet->bytes.size),
                              packet->bytes.size,
                              packet->format,
                              raster->width,
                              raster->height,
                              raster->channels,
                              raster->number.kind,
                              raster->number.size,
                              raster->number.big_endian,
                              raster->row_step,
                              raster->pixel_step,
                              raster->bottom_up,
                              raster->white,
                              chroma->shift_x,
                              chroma->shift_y,
                              chroma->full_range,
                              (uint64_t)packet->tiff.orientation,
                              crc32_z(0, (const uint8_t *)&packet->tiff.no_data, sizeof(float))};
    uint64_t hash = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        hash = hash_number(hash, parts[i]);
    return hash;
}

static bool cut(Reader *reader, Packet *packet, Error *error) {
    Source *source = &reader->source;
    if (reader->expects_points)
        return cut_points(reader, packet, error);
    if (reader->damaged_gap)
        return error_set(error, "damaged stream: bytes that are no picture lie between two frames");
    size_t size = 0;
    const bool within_y4m = reader->format == FORMAT_Y4M && source_peek(source) == 'F';
    packet->format = within_y4m || reader->within_tiff ? reader->format : gap_sniff(source, &size);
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
    return peeked->sound || error_repeat(error, &peeked->error);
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
    return gap_sniff(&reader->source, &size) == FORMAT_UNKNOWN &&
           format_is_text(source_bytes(&reader->source), size);
}
