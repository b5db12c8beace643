// What each operand is and how many frames it holds, found before any work starts.
#pragma once

#include "common/cli/folder.h"
#include "common/cli/pipeline.h"
#include "common/cli/stream.h"

typedef enum {
    OPERAND_FILE,   // of one frame
    OPERAND_FOLDER, // of such files
    OPERAND_STREAM, // a file of several frames
    OPERAND_LIVE,   // a pipe, or a table of several frames: counted only as it is read
} OperandKind;

typedef struct {
    size_t frames; // of a live one, so far
    Folder *folder;
    char *fault; // why its last frame cannot be read, or NULL
    OperandKind kind;
    bool counted;
} Operand;

typedef struct {
    const Pipeline *pipeline;
    Operand *operands;
    bool live; // some operand is
} Catalogue;

typedef struct {
    size_t operand;
    size_t index;  // within the operand
    size_t number; // within its sequence
} FrameRef;

// Call catalogue_free() whatever the result. What cannot be read is no failure here: it counts as
// a frame with a fault.
bool catalogue_build(Catalogue *catalogue, const Pipeline *pipeline, Error *error) MUST_CHECK;
void catalogue_free(Catalogue *catalogue);

// Which input of an item the operand gives, where that is fixed; else 0.
size_t catalogue_side(const Catalogue *catalogue, size_t operand);
Content catalogue_content(const Catalogue *catalogue, size_t operand);

// Counts the frame that `stream` has just passed.
void catalogue_count_frame(Catalogue *catalogue, const Stream *stream);

// The frame's file; `room` may be what is returned.
const char *catalogue_path(const Catalogue *catalogue, FrameRef frame, char room[PATH_MAX]);

// The frame's place within that file.
static inline size_t catalogue_place_in_file(const Catalogue *catalogue, FrameRef frame) {
    return catalogue->operands[frame.operand].kind == OPERAND_FOLDER ? 0 : frame.index;
}

void catalogue_name(const Catalogue *catalogue, FrameRef frame, char name[FRAME_NAME_SIZE]);

// Why the frame is already known to be unreadable, or NULL.
const char *catalogue_fault(const Catalogue *catalogue, FrameRef frame);
