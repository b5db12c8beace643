// A run's operands and their frames. One thread uses them at a time.
#pragma once

#include "common/batch/frames.h"
#include "common/cli/command.h"

#include <stdlib.h>

enum { ITEM_MAX_INPUTS = 2, LONGEST_KEPT_STEP = 16 };

// A folder, a file of several frames and a run of single files are each a sequence.
typedef enum {
    GROUP_SINGLE,      // every frame is an item
    GROUP_CONSECUTIVE, // every frame with a later one of its sequence
    GROUP_PAIRED,      // frames 0 and 1 of a sequence, then 2 and 3, and so on
    GROUP_ZIPPED,      // frame k of operand 0 with frame k of operand 1; then operands 2 and 3
    GROUP_LISTED,      // likewise for files of one frame, which are not opened to be counted
} Grouping;

// How the operands are read, and their frames made into items.
typedef struct {
    Grouping grouping;
    int step; // from an item's first frame to its second; 1 or -1 unless they are consecutive
    FrameReader readers[ITEM_MAX_INPUTS]; // the second is for odd operands, zipped or listed
} InputLayout;

// Whether an item's later frame is kept until it is the earlier frame of another. Beyond that step,
// a frame of a file is read twice.
static inline bool layout_keeps_frames(const InputLayout *layout) {
    return layout->grouping == GROUP_CONSECUTIVE && abs(layout->step) <= LONGEST_KEPT_STEP;
}

typedef struct Inputs Inputs;

// Takes the operands, or reads those of -l. `invocation` must outlast the inputs.
Inputs *inputs_open(const Invocation *invocation, Error *error) MUST_CHECK;
void inputs_close(Inputs *inputs);

size_t inputs_operand_count(const Inputs *inputs);
const char *inputs_operand(const Inputs *inputs, size_t operand);

// Whether -l listed pairs, whose paths follow each other.
bool inputs_are_listed_pairs(const Inputs *inputs);

// Before counting, a tool may look at its operands, and change them.

// The first operand, which is no folder, with nothing consumed. The error gives the cause alone.
Reader *inputs_peek(Inputs *inputs, Error *error);

// Shows `probe` one file after another until it returns true: every `stride`th operand, and what
// `takes` wants of those that are folders. Of pipes, only a first operand is shown.
bool inputs_probe(Inputs *inputs, size_t stride, FileFilter takes,
                  bool (*probe)(void *context, Reader *file), void *context);

// Removes the first operand, and hands over what inputs_peek() gave.
Reader *inputs_shift(Inputs *inputs);

// Takes over `count` paths that lie back to back in `text`, as the new operands.
bool inputs_replace(Inputs *inputs, Buffer *text, size_t count, Error *error) MUST_CHECK;

// Lists the folders, counts the frames of the files and checks their names, unless that is done.
// What cannot be read is no failure here, but a frame with a fault.
bool inputs_count(Inputs *inputs, const InputLayout *layout, Error *error) MUST_CHECK;

// Whether some operand is a pipe, whose frames are counted only as they are read.
bool inputs_have_pipe(const Inputs *inputs);
bool inputs_is_folder(const Inputs *inputs, size_t operand);

// Reads a pipe that far.
bool inputs_has_frame(Inputs *inputs, size_t operand, size_t index);

// The frame's file; `room` may be what is returned.
const char *inputs_path(const Inputs *inputs, FrameRef frame, char room[PATH_MAX]);
size_t inputs_place_in_file(const Inputs *inputs, FrameRef frame);
void inputs_name(const Inputs *inputs, FrameRef frame, char name[FRAME_NAME_SIZE]);

// Why the frame is already known to be unreadable, or NULL.
const char *inputs_fault(const Inputs *inputs, FrameRef frame);

// Whether its name shows that the frame it pairs with by position is not its partner.
bool inputs_is_stray(const Inputs *inputs, FrameRef frame);

// Without the content, and only under -r.
Fingerprint inputs_fingerprint(Inputs *inputs, FrameRef frame);

// Calls `visit` for each folder operand, or else for each file that may lie outside those.
bool inputs_visit(const Inputs *inputs, bool folders,
                  bool (*visit)(void *context, const char *path, size_t side, Error *error),
                  void *context, Error *error) MUST_CHECK;

// Gives the `count` frames of an item. Frames of a stream are read, and single files not yet.
bool inputs_take(Inputs *inputs, const FrameRef *refs, size_t count, InputFrame **frames,
                 Error *error) MUST_CHECK;
void inputs_release(Inputs *inputs, InputFrame *const *frames, size_t count);

// Lets go of the frames that no item after this one needs, whether it was taken or not.
void inputs_pass(Inputs *inputs, const FrameRef *refs, size_t count);

// Sizes the FramePool for this many items at a time.
void inputs_size_pool(Inputs *inputs, size_t items, size_t most_weight);
