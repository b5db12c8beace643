// Frames on their way from a file or a pipe to a tool: how each kind is read, and where they wait.
#pragma once

#include "common/base/folder.h"
#include "common/base/grey_range.h"
#include "common/base/queue.h"
#include "common/batch/record.h"
#include "common/io/decode.h"

enum { FRAME_NAME_SIZE = PATH_MAX + 32 };

typedef struct {
    size_t operand;
    size_t index;  // within the operand
    size_t number; // within its sequence
} FrameRef;

// One input of an item. Neighbouring items may share it.
typedef struct InputFrame {
    Link link;                  // among the frames to decode, or the spare ones
    char path[PATH_MAX];        // of its file, or "-"
    char name[FRAME_NAME_SIZE]; // for messages: the path, and the frame's place in the file
    size_t serial;              // no other input of the run has it; never 0
    Packet packet;              // as FrameReader.next() left it
    Image image;                // from FrameReader.decode()
    GreyRange range;            // of a grey picture
    bool has_holes;             // likewise: some of its pixels have no data

    // The engine's.
    const struct FrameReader *reader;
    FrameRef ref;
    Fingerprint fingerprint;
    bool unread; // the only frame of its file, which the decoding thread opens
    bool loaded, queued, decoded, failed, reported;
    size_t holders, first_turn;
    struct InputFrame *later; // among the frames held for later items
    struct InputFrame *older; // among all frames
    Error error;              // names the frame
} InputFrame;

// `state` is what `open` returned. Each file has at least one frame, and a failure is its last.
// Errors give the cause alone.
typedef struct FrameReader {
    const char *noun;  // what messages call its files, such as "images"
    FileFilter takes;  // which files of a folder those are
    Content content;   // for `decode`
    const Image *mask; // optional: what it hides has no say in the range of a picture of its size
    // Its files may leave out empty frames at their end, so beside a longer partner `next` is
    // called beyond that end.
    bool open_ended;

    void *(*open)(Reader *file, Error *error);
    void (*close)(void *state); // optional; the file is closed after it
    bool (*at_end)(void *state);
    bool (*next)(void *state, Packet *packet, Error *error);
    // Optional: a quicker `next`, for a frame that is only counted or passed.
    bool (*skip)(void *state, Packet *scratch, Error *error);
    // Optional: the slow part, on any thread.
    bool (*decode)(InputFrame *frame, Error *error);
} FrameReader;

// For all that decode.h knows: pictures, fields and point lists.
FrameReader frame_reader_for(Content content);

// A file or pipe that is read from start to end. A zeroed one is closed.
typedef struct {
    const FrameReader *reader;
    Reader *file;
    void *state;
    size_t next; // the index of the next frame
    bool broken;
    Error error; // why it is broken
    Packet scratch;
} FrameStream;

// Closes what was open. `file` is NULL, or that of `path`, to be taken over. Nothing is read yet,
// and a failure comes with the first frame.
void frame_stream_open(FrameStream *stream, const FrameReader *reader, const char *path,
                       Reader *file);
void frame_stream_close(FrameStream *stream);

// Waits for the next byte of a pipe.
bool frame_stream_is_over(FrameStream *stream);

// Takes one frame, or passes it where `packet` is NULL. Returns whether it is sound.
bool frame_stream_next(FrameStream *stream, Packet *packet);

// Marks the frame as failed by `cause`.
void input_frame_fail(InputFrame *frame, const Error *cause);

// Reads what is left to read. With `hashes`, the frame's fingerprint gets its content.
void input_frame_load(InputFrame *frame, bool hashes);

// Likewise, and then decodes it. For any thread.
void input_frame_decode(InputFrame *frame, bool hashes);

// The reader's mask, where that applies to the decoded picture; else NULL.
const uint8_t *input_frame_mask(const InputFrame *frame);

// Pixels, or bytes where it has none.
size_t input_frame_weight(const InputFrame *frame);

// Frames are made up to `wanted` and then used in turn, so that memory peaks early in a run,
// whatever the threads' timing. For one thread. A zeroed one is empty.
typedef struct {
    size_t wanted;
    size_t most_weight; // a heavier frame does not keep its storage
    size_t made, taken;
    Queue spares;
    InputFrame *newest;
} FramePool;

// The frame has one holder, and nothing of it is read.
InputFrame *frame_pool_take(FramePool *pool, Error *error) MUST_CHECK;
void frame_pool_release(FramePool *pool, InputFrame *frame);
void frame_pool_free(FramePool *pool);

// Frames that later items will need, in order. The list is one of each frame's holders.
typedef struct {
    InputFrame *first, *last;
} HeldFrames;

void held_frames_add(HeldFrames *held, FramePool *pool, InputFrame *frame);
void held_frames_release(HeldFrames *held, FramePool *pool, FrameRef last);

// Quick for a frame near either end, as those of an item are. NULL where it is not held.
InputFrame *held_frames_find(const HeldFrames *held, FrameRef ref);
