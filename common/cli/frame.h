// One input on its way from a file or a pipe to a tool.
#pragma once

#include "common/cli/item.h"
#include "common/io/decode.h"

#include <limits.h>

enum { FRAME_NAME_SIZE = PATH_MAX + 32 };

typedef struct {
    Content content;
    bool unread; // the only frame of its file, which the decoding thread reads
    bool failed;
    Packet packet;
    Input input;
    char path[PATH_MAX];
    char name[FRAME_NAME_SIZE];
    Error error; // names the frame
} SourceFrame;

// What messages call frame `index` of a file.
void frame_name(const char *path, size_t index, char name[FRAME_NAME_SIZE]);

// Makes `frame` that frame, with nothing read yet. Its storage is kept.
void source_frame_reset(SourceFrame *frame, const char *path, size_t index, Content content);

// `frame->error` holds the cause.
void source_frame_fail(SourceFrame *frame);

// Fills `input`, or fails the frame. For any thread.
void source_frame_decode(SourceFrame *frame);
void source_frame_free(SourceFrame *frame);
