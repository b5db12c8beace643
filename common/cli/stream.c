#include "common/cli/stream.h"

void stream_open(Stream *stream, size_t operand, const char *path, Content content,
                 Reader *reader) {
    stream_close(stream);
    stream->open = true;
    stream->operand = operand;
    stream->content = content;
    stream->reader = reader ? reader : reader_open(path, &stream->fault);
    stream->broken = !stream->reader;
    if (stream->reader && content == CONTENT_POINTS)
        reader_expect_points(stream->reader);
}

void stream_close(Stream *stream) {
    keypoints_close(&stream->table);
    reader_close(stream->reader);
    buffer_free(&stream->scratch.bytes);
    keypoints_free(&stream->scratch_points);
    stream->reader = NULL;
    stream->next = 0;
    stream->open = false;
}

bool stream_holds_several(Stream *stream) {
    bool several = false;
    stream->broken =
        stream->broken ||
        !keypoints_survey(&stream->table, reader_source(stream->reader), &several, &stream->fault);
    return several;
}

bool stream_is_over(Stream *stream) {
    if (stream->next == 0)
        return false;
    return stream->broken ||
           (stream->content == CONTENT_KEYPOINTS ? keypoints_at_end(&stream->table)
                                                 : reader_at_end(stream->reader));
}

static bool read_frame(Stream *stream, SourceFrame *frame) {
    Error *error = &stream->fault;
    if (stream->content != CONTENT_KEYPOINTS)
        return frame ? reader_next(stream->reader, &frame->packet, error)
                     : reader_skip(stream->reader, &stream->scratch, error);
    Keypoints *points = frame ? &frame->input.keypoints : &stream->scratch_points;
    if (!keypoints_next(&stream->table, reader_source(stream->reader), points, error))
        return false;
    if (frame)
        frame->input.alone = points->whole_table;
    return true;
}

bool stream_take(Stream *stream, SourceFrame *frame) {
    stream->next++;
    stream->broken = stream->broken || !read_frame(stream, frame);
    if (stream->broken && frame) {
        frame->error = stream->fault;
        source_frame_fail(frame);
    }
    return !stream->broken;
}

bool stream_skip(Stream *stream) {
    return stream_take(stream, NULL);
}
