#include "common/cli/frame.h"

#include <stdio.h>

void frame_name(const char *path, size_t index, char name[FRAME_NAME_SIZE]) {
    if (index == 0)
        (void)snprintf(name, FRAME_NAME_SIZE, "%s", source_name(path));
    else
        (void)snprintf(name, FRAME_NAME_SIZE, "%s: frame %zu", source_name(path), index);
}

void source_frame_reset(SourceFrame *frame, const char *path, size_t index, Content content) {
    (void)snprintf(frame->path, sizeof frame->path, "%s", path);
    frame_name(path, index, frame->name);
    frame->content = content;
    frame->unread = frame->failed = false;
    frame->input.name = frame->name;
    frame->input.path = frame->path;
    frame->input.alone = false;
}

void source_frame_fail(SourceFrame *frame) {
    frame->failed = true;
    error_prefix(&frame->error, frame->name);
}

static bool load(SourceFrame *frame, Error *error) {
    Packet *packet = &frame->packet;
    if (!frame->unread)
        return packet_load_samples(packet, frame->path, frame->content == CONTENT_GREY, error);
    if (frame->content != CONTENT_POINTS)
        return reader_read_single(frame->path, packet, error);
    Reader *reader = reader_open(frame->path, error);
    if (reader)
        reader_expect_points(reader);
    const bool done = reader && reader_next(reader, packet, error);
    reader_close(reader);
    return done;
}

static bool decode(SourceFrame *frame, Error *error) {
    Input *input = &frame->input;
    if (frame->content == CONTENT_KEYPOINTS)
        return !frame->unread || keypoints_read_single(frame->path, &input->keypoints, error);
    if (!load(frame, error) || !decode_packet(&frame->packet, frame->content, &input->image, error))
        return false;
    if (frame->content == CONTENT_GREY || frame->content == CONTENT_COLOUR)
        input->white = image_find_white(&input->image);
    return true;
}

void source_frame_decode(SourceFrame *frame) {
    if (!frame->failed && !decode(frame, &frame->error))
        source_frame_fail(frame);
}

void source_frame_free(SourceFrame *frame) {
    buffer_free(&frame->packet.bytes);
    image_free(&frame->input.image);
    keypoints_free(&frame->input.keypoints);
}
