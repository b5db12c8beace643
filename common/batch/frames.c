#include "common/batch/frames.h"

#include "common/base/memory.h"
#include "common/cli/report.h"

#include <stdlib.h>

static void *open_rasters(Reader *file, Error *error) {
    (void)error;
    reader_defer_samples(file);
    return file;
}

static void *open_points(Reader *file, Error *error) {
    (void)error;
    reader_expect_points(file);
    return file;
}

static bool at_end(void *file) {
    return reader_at_end(file);
}

static bool next(void *file, Packet *packet, Error *error) {
    return reader_next(file, packet, error);
}

static bool skip(void *file, Packet *scratch, Error *error) {
    return reader_skip(file, scratch, error);
}

const uint8_t *input_frame_mask(const InputFrame *frame) {
    const Image *mask = frame->reader->mask, *picture = &frame->image;
    const bool fits = mask && mask->width == picture->width && mask->height == picture->height;
    return fits ? mask->data : NULL;
}

static bool decode(InputFrame *frame, Error *error) {
    const Content content = frame->reader->content;
    if (!decode_packet(&frame->packet, content, &frame->image, error))
        return false;
    if (content == CONTENT_GREY) {
        frame->range = grey_range_of(&frame->image, input_frame_mask(frame));
        frame->has_holes = image_has_holes(&frame->image);
    }
    return true;
}

static bool is_picture_file(const char *path) {
    return format_is_raster_file(path) && format_from_path(path) != FORMAT_FLO;
}

FrameReader frame_reader_for(Content content) {
    const bool pictures = content_is_picture(content);
    return (FrameReader){.noun = "images",
                         .takes = pictures ? is_picture_file : format_is_raster_file,
                         .content = content,
                         .open = content == CONTENT_POINTS ? open_points : open_rasters,
                         .at_end = at_end,
                         .next = next,
                         .skip = skip,
                         .decode = decode};
}

void frame_stream_open(FrameStream *stream, const FrameReader *reader, const char *path,
                       Reader *file) {
    frame_stream_close(stream);
    stream->reader = reader;
    stream->file = file ? file : reader_open(path, &stream->error);
    stream->broken = !stream->file;
}

void frame_stream_close(FrameStream *stream) {
    if (stream->state && stream->reader->close)
        stream->reader->close(stream->state);
    reader_close(stream->file);
    buffer_free(&stream->scratch.bytes);
    stream->reader = stream->state = stream->file = NULL;
    stream->next = 0;
}

bool frame_stream_is_over(FrameStream *stream) {
    return stream->next > 0 && (stream->broken || stream->reader->at_end(stream->state));
}

bool frame_stream_next(FrameStream *stream, Packet *packet) {
    const FrameReader *reader = stream->reader;
    if (stream->next++ == 0 && !stream->broken)
        stream->state = reader->open(stream->file, &stream->error);
    const bool skips = !packet && reader->skip;
    packet = packet ? packet : &stream->scratch;
    *packet = (Packet){.bytes = packet->bytes};
    packet->bytes.size = 0;
    stream->broken = stream->broken || !stream->state ||
                     !(skips ? reader->skip : reader->next)(stream->state, packet, &stream->error);
    return !stream->broken;
}

void input_frame_fail(InputFrame *frame, const Error *cause) {
    frame->failed = true;
    if (cause != &frame->error)
        frame->error = *cause;
    error_prefix(&frame->error, frame->name);
}

static bool read_only_frame(InputFrame *frame, Error *error) {
    FrameStream stream = {0};
    frame_stream_open(&stream, frame->reader, frame->path, NULL);
    const bool several = frame_stream_next(&stream, &frame->packet) &&
                         !frame_stream_is_over(&stream) && frame_stream_next(&stream, NULL);
    frame_stream_close(&stream);
    if (several)
        return error_set(error, "holds several frames where one is expected");
    return !stream.broken || error_repeat(error, &stream.error);
}

void input_frame_load(InputFrame *frame, bool hashes) {
    if (frame->loaded)
        return;
    frame->loaded = true;
    if (frame->failed)
        return;
    const bool grey = frame->reader->content == CONTENT_GREY;
    if ((frame->unread && !read_only_frame(frame, &frame->error)) ||
        !packet_load_samples(&frame->packet, frame->path, grey, &frame->error))
        input_frame_fail(frame, &frame->error);
    else if (hashes)
        frame->fingerprint.content = packet_hash(&frame->packet);
}

void input_frame_decode(InputFrame *frame, bool hashes) {
    input_frame_load(frame, hashes);
    if (!frame->failed && frame->reader->decode && !frame->reader->decode(frame, &frame->error))
        input_frame_fail(frame, &frame->error);
    if (!frame->failed && frame->packet.notice)
        report_warning("%s: %s", frame->name, frame->packet.notice);
    if (!frame->reader->decode)
        frame->image.width = frame->image.height = 0;
}

size_t input_frame_weight(const InputFrame *frame) {
    const size_t pixels = frame->image.width * frame->image.height;
    return pixels > 0 ? pixels : frame->packet.bytes.size + 1;
}

InputFrame *frame_pool_take(FramePool *pool, Error *error) {
    InputFrame *frame = pool->made < pool->wanted ? NULL : queue_pop(&pool->spares);
    if (!frame) {
        frame = memory_allocate(1, sizeof *frame, error);
        if (!frame)
            return NULL;
        frame->older = pool->newest;
        pool->newest = frame;
        pool->made++;
    }
    frame->serial = ++pool->taken;
    frame->unread = frame->loaded = frame->queued = frame->decoded = false;
    frame->failed = frame->reported = false;
    frame->holders = 1;
    return frame;
}

static void free_storage(InputFrame *frame) {
    buffer_free(&frame->packet.bytes);
    image_free(&frame->image);
}

// After `wanted` has fallen, the surplus lies idle at the back.
void frame_pool_release(FramePool *pool, InputFrame *frame) {
    if (--frame->holders > 0)
        return;
    if (pool->most_weight > 0 && input_frame_weight(frame) > pool->most_weight)
        free_storage(frame);
    (pool->made > pool->wanted ? queue_push_front : queue_push_back)(&pool->spares, &frame->link);
}

void frame_pool_free(FramePool *pool) {
    for (InputFrame *frame; (frame = pool->newest); free(frame)) {
        pool->newest = frame->older;
        free_storage(frame);
    }
}

static bool is_before(FrameRef a, FrameRef b) {
    return a.operand != b.operand ? a.operand < b.operand : a.index < b.index;
}

void held_frames_release(HeldFrames *held, FramePool *pool, FrameRef last) {
    for (InputFrame *frame; (frame = held->first) && !is_before(last, frame->ref);) {
        held->first = frame->later;
        frame_pool_release(pool, frame);
    }
}

// An earlier frame comes only when the items are walked again.
void held_frames_add(HeldFrames *held, FramePool *pool, InputFrame *frame) {
    if (held->first && is_before(frame->ref, held->last->ref))
        held_frames_release(held, pool, held->last->ref);
    *(held->first ? &held->last->later : &held->first) = frame;
    held->last = frame;
    frame->later = NULL;
}

InputFrame *held_frames_find(const HeldFrames *held, FrameRef ref) {
    InputFrame *frame = held->first && !is_before(ref, held->last->ref) ? held->last : held->first;
    while (frame && is_before(frame->ref, ref))
        frame = frame->later;
    return frame && !is_before(ref, frame->ref) ? frame : NULL;
}
