#include "common/io/reader.h"

#include "common/base/hash.h"
#include "common/base/memory.h"
#include "common/io/gap.h"
#include "common/io/text/points.h"

#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

// What reader_peek() has taken.
typedef struct {
    bool waiting, sound;
    Packet packet;
    Error error;
} Peeked;

struct Reader {
    size_t files;  // back to back, begun so far
    Format format; // of the last frame
    bool between;  // just after a frame, whose trailer is still to be skipped
    GapEnd gap;    // what follows the last frame
    bool has_noticed;
    bool expects_points, defers_samples;
    Peeked peeked;
    Demuxer demuxer;
};

Reader *reader_open(const char *path, Error *error) {
    Reader *reader = memory_allocate(1, sizeof *reader, error);
    if (!reader || !source_open(&reader->demuxer.source, path, error)) {
        free(reader);
        return NULL;
    }
    (void)snprintf(reader->demuxer.path, sizeof reader->demuxer.path, "%s", path);
    return reader;
}

void reader_close(Reader *reader) {
    if (!reader)
        return;
    source_close(&reader->demuxer.source);
    tiff_close(reader->demuxer.tiff);
    buffer_free(&reader->peeked.packet.bytes);
    free(reader);
}

void reader_expect_points(Reader *reader) {
    reader->expects_points = true;
}

void reader_take_hyperstacks(Reader *reader) {
    reader->demuxer.takes_hyperstacks = true;
}

void reader_defer_samples(Reader *reader) {
    reader->defers_samples = reader->demuxer.source.is_regular;
}

Source *reader_source(Reader *reader) {
    return &reader->demuxer.source;
}

static void skip_trailer(Reader *reader) {
    Demuxer *demuxer = &reader->demuxer;
    const Codec *codec = format_codec(reader->format);
    demuxer->within_file = codec->has_more && codec->has_more(demuxer);
    if (demuxer->within_file)
        return;
    gap_skip_padding(&demuxer->source);
    if (codec->has_appendix)
        reader->gap = gap_skip_appendix(demuxer, reader->format, reader->files == 1);
}

bool reader_at_end(Reader *reader) {
    Source *source = &reader->demuxer.source;
    if (reader->peeked.waiting)
        return false;
    if (reader->between)
        skip_trailer(reader);
    reader->between = false;
    return reader->gap == GAP_LAST || (reader->files > 0 && !reader->demuxer.within_file &&
                                       source_peek(source) == SOURCE_END && source->failure == 0);
}

static bool refuse_unknown(const Reader *reader, size_t size, Error *error) {
    const Source *source = &reader->demuxer.source;
    const uint8_t *start = source_bytes(source);
    const char *video = format_video_title(start, size);
    if (video)
        return video_refuse(video, &reader->demuxer, error);
    if (!source_check(source, error) || !format_check_foreign(start, size, error))
        return false;
    if (size == 0)
        return error_set(error, "the %s is empty", source->is_regular ? "file" : "input");
    if (format_sniff(start, size) == FORMAT_PLY)
        return error_set(error, "a PLY point cloud, not a picture or a field");
    if (gap_is_cut_signature(start, size) || (reader->files > 1 && size < 4))
        return error_set(error, "truncated picture");
    if (reader->files > 1)
        return error_set(error, "damaged stream: what follows the last %s frame is not a frame",
                         format_title(reader->format));
    return error_set(error, "%s, not PNG, JPEG, TIFF, BMP, PNM, PFM, Y4M, .flo or .npy",
                     format_is_text(start, size) ? "text" : "an unknown format");
}

static bool take_points(Reader *reader, Packet *packet, Error *error) {
    PointNotes notes = {0};
    reader->gap = GAP_LAST;
    return points_read(&reader->demuxer.source, &packet->bytes, &notes, error) &&
           (!notes.has_other_frames ||
            error_set(error, "the table has several frames, where a list of points has one"));
}

static bool locate_y4m_frame(Reader *reader, Packet *packet, Error *error) {
    Source *source = &reader->demuxer.source;
    const bool skipped_anyway = source->skips;
    uint64_t end = 0, left = 0;
    source->skips = true;
    source->skipped = 0;
    const bool found = y4m_demux(&reader->demuxer, packet, error) &&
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
                      (reader->demuxer.source.inode == deferred.inode ||
                       error_set(error, "the file was replaced while it was being read")) &&
                      (source_read_at(&reader->demuxer.source, deferred.offset, count, samples) ||
                       source_ran_out(&reader->demuxer.source, "Y4M", error));
    reader_close(reader);
    return done;
}

// The bytes settle the orientation, Y4M's header the chroma, and the format how rows are ordered.
uint64_t packet_hash(const Packet *packet) {
    const Raster *raster = &packet->raster;
    const uint64_t parts[] = {crc32_z(0, packet->bytes.data, packet->bytes.size),
                              packet->bytes.size,
                              packet->format,
                              raster->width,
                              raster->height,
                              raster->channels,
                              raster->alpha,
                              raster->number.kind,
                              raster->number.size,
                              raster->number.big_endian,
                              (uint64_t)raster->row_step,
                              (uint64_t)raster->pixel_step,
                              raster->white};
    uint64_t hash = hash_text(hash_text(0, packet->y4m_header), packet->y4m_frame);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        hash = hash_number(hash, parts[i]);
    return hash;
}

static bool demux(Reader *reader, Packet *packet, Error *error) {
    Demuxer *demuxer = &reader->demuxer;
    if (reader->expects_points)
        return take_points(reader, packet, error);
    if (reader->gap == GAP_DAMAGED)
        return error_set(error, "damaged stream: bytes that are no picture lie between two frames");
    size_t size = 0;
    packet->format = demuxer->within_file ? reader->format : gap_sniff(&demuxer->source, &size);
    reader->files += !demuxer->within_file;
    if (packet->format == FORMAT_Y4M && reader->defers_samples)
        return locate_y4m_frame(reader, packet, error);
    const Codec *codec = format_codec(packet->format);
    return codec->demux ? codec->demux(demuxer, packet, error)
                        : refuse_unknown(reader, size, error);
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
    if (!demux(reader, packet, error)) {
        reader->gap = GAP_LAST;
        return false;
    }
    packet->notice = reader->has_noticed ? NULL : packet->notice;
    reader->has_noticed |= packet->notice != NULL;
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
    reader->demuxer.source.skips = true;
    const bool done = reader_next(reader, scratch, error);
    reader->demuxer.source.skips = false;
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
    return gap_sniff(&reader->demuxer.source, &size) == FORMAT_UNKNOWN &&
           format_is_text(source_bytes(&reader->demuxer.source), size);
}
