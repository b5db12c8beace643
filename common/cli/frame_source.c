#include "common/cli/frame_source.h"

#include <stdio.h>
#include <string.h>

void frame_source_enter(FrameSource *source) {
    if (source->entered)
        return;
    const char *path = source->operands[source->operand];
    source->entered = true;
    source->next_frame = 0;
    if (source->reader) {
        source->unusable = false;
    } else if (folder_exists(path)) {
        source->unusable = !folder_list(path, source->content, &source->folder, &source->error);
    } else {
        source->reader = reader_open(path, &source->error);
        source->unusable = !source->reader;
    }
}

bool frame_source_holds_several(FrameSource *source) {
    frame_source_enter(source);
    bool several = folder_size(&source->folder) > 1;
    if (source->reader)
        source->unusable = !keypoints_survey(&source->table, reader_source(source->reader),
                                             &several, &source->error);
    return several;
}

void frame_source_close(FrameSource *source) {
    keypoints_close(&source->table);
    if (source->reader)
        reader_close(source->reader);
    source->reader = NULL;
    folder_free(&source->folder);
    source->entered = false;
}

static bool stream_is_over(FrameSource *source) {
    return source->content == CONTENT_KEYPOINTS ? keypoints_at_end(&source->table)
                                                : reader_at_end(source->reader);
}

static bool operand_is_over(FrameSource *source) {
    if (source->unusable)
        return source->next_frame > 0;
    if (source->reader)
        return source->next_frame > 0 && stream_is_over(source);
    return source->next_frame == folder_size(&source->folder);
}

static void name_frame(SourceFrame *frame, const char *path, size_t number) {
    const char *shown = strcmp(path, "-") == 0 ? "stdin" : path;
    (void)snprintf(frame->path, sizeof frame->path, "%s", path);
    if (number == 0)
        (void)snprintf(frame->name, sizeof frame->name, "%s", shown);
    else
        (void)snprintf(frame->name, sizeof frame->name, "%s: frame %zu", shown, number);
    frame->input.name = frame->name;
    frame->input.path = frame->path;
    frame->input.alone = false;
}

void source_frame_defer(SourceFrame *frame, const char *path, Content content, size_t number) {
    name_frame(frame, path, 0);
    frame->number = number;
    frame->unread = true;
    frame->failed = false;
    frame->content = content;
}

static bool read_frame(FrameSource *source, SourceFrame *frame) {
    if (source->content != CONTENT_KEYPOINTS)
        return reader_next(source->reader, &frame->packet, &frame->error);
    Keypoints *points = &frame->input.keypoints;
    const bool read =
        keypoints_next(&source->table, reader_source(source->reader), points, &frame->error);
    frame->input.alone = read && points->whole_table;
    return read;
}

// Returns whether the operand is a single image.
static bool take_frame(FrameSource *source, SourceFrame *frame) {
    const char *path = source->operands[source->operand];
    const size_t number = source->next_frame++;
    frame->unread = !source->unusable && !source->reader;
    frame->failed = source->unusable;
    frame->content = source->content;
    if (frame->unread) {
        name_frame(frame, folder_path(&source->folder, number), 0);
        return false;
    }
    name_frame(frame, path, number);
    if (source->unusable) {
        frame->error = source->error;
        return !folder_exists(path);
    }
    frame->failed = !read_frame(source, frame);
    // Looking ahead waits for a pipe's next frame, so a lone operand is spared it.
    return number == 0 && source->operand_count > 1 && stream_is_over(source);
}

bool frame_source_next(FrameSource *source, SourceFrame *frame) {
    for (; source->operand < source->operand_count; source->operand++) {
        frame_source_enter(source);
        if (!operand_is_over(source)) {
            const bool first = source->next_frame == 0, single = take_frame(source, frame);
            if (first && !(single && source->after_single))
                source->next_number = 0;
            frame->number = source->next_number++;
            if (source->tells_alone)
                frame->input.alone = first && source->operand_count == 1 && operand_is_over(source);
            source->after_single = single;
            source->broken = frame->failed;
            if (frame->failed)
                error_prefix(&frame->error, frame->name);
            return true;
        }
        frame_source_close(source);
    }
    return false;
}

void source_frame_decode(SourceFrame *frame) {
    const Content content = frame->content;
    if (frame->failed)
        return;
    Input *input = &frame->input;
    if (content == CONTENT_KEYPOINTS)
        frame->failed =
            frame->unread && !keypoints_read_single(frame->path, &input->keypoints, &frame->error);
    else
        frame->failed =
            (frame->unread && !reader_read_single(frame->path, &frame->packet, &frame->error)) ||
            !decode_packet(&frame->packet, content, &input->image, &frame->error);
    if (frame->failed)
        error_prefix(&frame->error, frame->name);
    else if (content == CONTENT_GREY || content == CONTENT_COLOUR)
        input->white = image_find_white(&input->image);
}

void source_frame_free(SourceFrame *frame) {
    buffer_free(&frame->packet.bytes);
    image_free(&frame->input.image);
    keypoints_free(&frame->input.keypoints);
}
