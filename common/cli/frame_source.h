// Walks operands (files, streams and folders) and yields their frames, still encoded. A folder or
// a stream of several frames is a sequence; so is a run of single images.
#pragma once

#include "common/cli/folder.h"
#include "common/cli/item.h"
#include "common/io/decode.h"

#include <limits.h>

typedef struct {
    char path[PATH_MAX];
    char name[PATH_MAX + 32];
    size_t number; // within its sequence, from 0
    bool unread;   // a file of a folder or a pair list, left for the decoding thread to read
    Packet packet;
    Content content;
    Input input;
    bool failed;
    Error error; // names the frame
} SourceFrame;

// Set the first three members, and optionally `reader` as the first operand's; zero the rest.
typedef struct {
    char **operands;
    size_t operand_count;
    Content content;
    Reader *reader;
    bool tells_alone;     // optional: see Pipeline
    KeypointReader table; // over `reader`

    size_t operand;
    bool entered, unusable; // of the current operand
    Error error;            // why it is unusable
    Folder folder;
    size_t next_frame;
    size_t next_number;
    bool after_single; // the last frame was a single image
    bool broken;       // the last frame could not be cut, which ends its operand
} FrameSource;

// Opens the current operand without reading, so that a writer of two FIFOs can get going.
void frame_source_enter(FrameSource *source);

// Before the first frame of a source of tables: whether its operand surely holds several frames.
bool frame_source_holds_several(FrameSource *source);

// Returns false when the operands are over. What cannot be read comes as a failed frame.
bool frame_source_next(FrameSource *source, SourceFrame *frame);

// Makes `frame` the only one of a file, which is not opened before source_frame_decode().
void source_frame_defer(SourceFrame *frame, const char *path, Content content, size_t number);

void frame_source_close(FrameSource *source);

// Fills `input`, or fails the frame. For any thread.
void source_frame_decode(SourceFrame *frame);
void source_frame_free(SourceFrame *frame);
