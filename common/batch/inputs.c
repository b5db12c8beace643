#include "common/batch/inputs.h"

#include "common/base/memory.h"
#include "common/base/thread_pool.h"
#include "common/batch/pairing.h"
#include "common/cli/report.h"
#include "common/io/text/path_list.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FILES_PER_THREAD = 16 }; // that make another thread worth starting, to count them

static char NO_MEMORY[] = "out of memory";

typedef struct {
    size_t frames;     // of a pipe, so far
    size_t first_file; // among the files of all operands
    Folder *folder;
    char *fault;             // why its last frame cannot be read, or NULL
    Fingerprint fingerprint; // from before it was counted
    bool is_pipe, counted;
} Operand;

typedef struct {
    FrameStream stream;
    size_t operand;
    HeldFrames held;
} Cursor;

struct Inputs {
    PathList list;
    char **paths;
    size_t count;
    const char *replaced[ITEM_MAX_INPUTS]; // the first operands before inputs_replace()
    Reader *peeked;
    size_t threads;
    bool resumes;

    InputLayout layout;
    Operand *operands;
    bool *strays; // for each file
    bool has_pipe;

    // Pipes have a cursor for each side. Files have one for each frame of an item.
    Cursor pipes[ITEM_MAX_INPUTS], files[ITEM_MAX_INPUTS];
    FramePool pool;
    FrameRef last_seen; // by inputs_fingerprint(); its number is 1 once there is one
    Fingerprint last_fingerprint;
};

Inputs *inputs_open(const Invocation *invocation, Error *error) {
    Inputs *inputs = memory_allocate(1, sizeof *inputs, error);
    if (!inputs || (invocation->list && !path_list_read(invocation->list, &inputs->list, error))) {
        inputs_close(inputs);
        return NULL;
    }
    inputs->paths = invocation->list ? inputs->list.paths : invocation->operands;
    inputs->count = invocation->list ? inputs->list.count : invocation->operand_count;
    inputs->threads = (size_t)invocation->threads;
    inputs->resumes = invocation->resume;
    return inputs;
}

void inputs_close(Inputs *inputs) {
    if (!inputs)
        return;
    for (size_t i = 0; i < ITEM_MAX_INPUTS; i++) {
        frame_stream_close(&inputs->pipes[i].stream);
        frame_stream_close(&inputs->files[i].stream);
    }
    frame_pool_free(&inputs->pool);
    for (size_t i = 0; inputs->operands && i < inputs->count; i++) {
        Operand *operand = &inputs->operands[i];
        if (operand->folder)
            folder_free(operand->folder);
        free(operand->folder);
        if (operand->fault != NO_MEMORY)
            free(operand->fault);
    }
    reader_close(inputs->peeked);
    path_list_free(&inputs->list);
    free(inputs->operands);
    free(inputs->strays);
    free(inputs);
}

size_t inputs_operand_count(const Inputs *inputs) {
    return inputs->count;
}

const char *inputs_operand(const Inputs *inputs, size_t operand) {
    return inputs->paths[operand];
}

bool inputs_are_listed_pairs(const Inputs *inputs) {
    return inputs->list.holds_pairs;
}

Reader *inputs_peek(Inputs *inputs, Error *error) {
    if (!inputs->peeked)
        inputs->peeked = reader_open(inputs->paths[0], error);
    return inputs->peeked;
}

static bool probe_file(const char *path, bool (*probe)(void *, Reader *), void *context) {
    Error ignored;
    Reader *file = path_is_regular_file(path) ? reader_open(path, &ignored) : NULL;
    const bool told = file && probe(context, file);
    reader_close(file);
    return told;
}

bool inputs_probe(Inputs *inputs, size_t stride, FileFilter takes,
                  bool (*probe)(void *context, Reader *file), void *context) {
    Error ignored; // it comes again with the frame
    bool told = !folder_exists(inputs->paths[0]) && inputs_peek(inputs, &ignored) &&
                probe(context, inputs->peeked);
    for (size_t i = inputs->peeked ? stride : 0; !told && i < inputs->count; i += stride) {
        Folder folder = {0};
        char room[PATH_MAX];
        if (!folder_list(inputs->paths[i], takes, "files", &folder, &ignored))
            told = probe_file(inputs->paths[i], probe, context);
        for (size_t file = 0; !told && file < folder.count; file++)
            told = probe_file(folder_path(&folder, file, room), probe, context);
        folder_free(&folder);
    }
    return told;
}

Reader *inputs_shift(Inputs *inputs) {
    Reader *first = inputs->peeked;
    inputs->peeked = NULL;
    inputs->paths++;
    inputs->count--;
    return first;
}

bool inputs_replace(Inputs *inputs, Buffer *text, size_t count, Error *error) {
    for (size_t i = 0; !inputs->list.paths && i < ITEM_MAX_INPUTS && i < inputs->count; i++)
        inputs->replaced[i] = inputs->paths[i];
    reader_close(inputs->peeked);
    inputs->peeked = NULL;
    path_list_free(&inputs->list);
    inputs->list = (PathList){.text = *text, .count = count};
    *text = (Buffer){0};
    inputs->paths = inputs->list.paths = buffer_index_texts(&inputs->list.text, count, error);
    inputs->count = count;
    return inputs->paths != NULL;
}

static size_t side_of(const Inputs *inputs, size_t operand) {
    const Grouping grouping = inputs->layout.grouping;
    return grouping == GROUP_ZIPPED || grouping == GROUP_LISTED ? operand % 2 : 0;
}

static const FrameReader *reader_of(const Inputs *inputs, size_t operand) {
    return &inputs->layout.readers[side_of(inputs, operand)];
}

static void note_fault(Operand *operand, const Error *error) {
    char *copy = strdup(error->text);
    operand->fault = copy ? copy : NO_MEMORY;
    operand->counted = true;
}

static void count_operand(const Inputs *inputs, size_t index, FrameStream *stream) {
    const char *path = inputs->paths[index];
    const FrameReader *reader = reader_of(inputs, index);
    Operand *operand = &inputs->operands[index];
    struct stat status = {.st_mode = S_IFREG};
    if (inputs->resumes)
        operand->fingerprint = fingerprint_of_input(path);
    operand->is_pipe = path_is_dash(path) || (stat(path, &status) == 0 &&
                                              !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
    operand->counted = !operand->is_pipe;
    if (S_ISDIR(status.st_mode)) {
        operand->folder = memory_allocate(1, sizeof(Folder), &stream->error);
        stream->broken = !operand->folder || !folder_list(path, reader->takes, reader->noun,
                                                          operand->folder, &stream->error);
        operand->frames = stream->broken ? 1 : operand->folder->count;
    } else if (!operand->is_pipe) {
        for (frame_stream_open(stream, reader, path, NULL); !frame_stream_is_over(stream);)
            frame_stream_next(stream, NULL);
        operand->frames = stream->next;
    }
    if (operand->counted && stream->broken)
        note_fault(operand, &stream->error);
}

static void count_operands(const void *inputs, size_t begin, size_t end, size_t worker) {
    FrameStream stream = {0};
    (void)worker;
    for (size_t i = begin; i < end; i++)
        count_operand(inputs, i, &stream);
    frame_stream_close(&stream);
}

// NULL for any other operand, and for a folder that could not be listed.
static const Folder *folder_of(const Inputs *inputs, size_t operand) {
    return inputs->operands[operand].fault ? NULL : inputs->operands[operand].folder;
}

static bool is_single_file(const Inputs *inputs, size_t operand) {
    return !inputs->operands[operand].folder && inputs->operands[operand].frames == 1;
}

// Results of another kind that count from 0, as %d makes them, say nothing by their numbers.
static bool check_folders(const Inputs *inputs, size_t first, Error *error) {
    const Folder *left = folder_of(inputs, first), *right = folder_of(inputs, first + 1);
    const FrameReader *readers = inputs->layout.readers;
    if (!left || !right)
        return true;
    if (left->count != right->count)
        return error_set(error, "%s has %zu %s but %s has %zu", left->path, left->count,
                         readers[0].noun, right->path, right->count);
    if (readers[0].content == readers[1].content ||
        !pairing_counts_from_zero(left->names, left->count))
        pairing_check_folders(left->names, right->names, left->count,
                              inputs->strays + inputs->operands[first].first_file);
    return true;
}

static bool check_names(const Inputs *inputs, Error *error) {
    const Grouping grouping = inputs->layout.grouping;
    for (size_t i = 0, count = 1; i < inputs->count; i += count) {
        const Folder *folder = folder_of(inputs, i);
        for (count = 1; is_single_file(inputs, i) && i + count < inputs->count &&
                        is_single_file(inputs, i + count);)
            count++;
        if (grouping == GROUP_PAIRED)
            pairing_check_two_by_two(folder ? folder->names : inputs->paths + i,
                                     folder ? folder->count : count,
                                     inputs->strays + inputs->operands[i].first_file);
        if (!folder)
            continue;
        const size_t swap = pairing_find_decimal_swap(folder->names, folder->count);
        if (swap < folder->count)
            report_warning("%s: %s is taken before %s, as each run of digits is a whole number; if "
                           "they are decimals, give them one length, or list the files with -l",
                           folder->path, folder->names[swap], folder->names[swap + 1]);
        if (grouping == GROUP_ZIPPED && i % 2 == 0 && !check_folders(inputs, i, error))
            return false;
    }
    return true;
}

bool inputs_count(Inputs *inputs, const InputLayout *layout, Error *error) {
    if (inputs->operands)
        return true;
    inputs->layout = *layout;
    inputs->operands = memory_allocate(inputs->count, sizeof(Operand), error);
    if (inputs->operands && layout->grouping == GROUP_LISTED) {
        for (size_t i = 0; i < inputs->count; i++)
            inputs->operands[i] = (Operand){.frames = 1, .counted = true};
        return true;
    }
    const size_t worth = inputs->count / FILES_PER_THREAD + 1;
    ThreadPool *pool =
        inputs->operands
            ? thread_pool_create(worth < inputs->threads ? worth : inputs->threads, error)
            : NULL;
    if (!pool)
        return false;
    thread_pool_run(pool, inputs->count, FILES_PER_THREAD, count_operands, inputs);
    thread_pool_destroy(pool);
    size_t files = 0;
    for (Operand *operand = inputs->operands; operand < inputs->operands + inputs->count;
         operand++) {
        inputs->has_pipe |= operand->is_pipe;
        operand->first_file = files;
        files += operand->folder ? operand->frames : 1;
    }
    inputs->strays = memory_allocate(files, sizeof(bool), error);
    return inputs->strays && check_names(inputs, error);
}

bool inputs_have_pipe(const Inputs *inputs) {
    return inputs->has_pipe;
}

bool inputs_is_folder(const Inputs *inputs, size_t operand) {
    return inputs->operands[operand].folder != NULL;
}

const char *inputs_path(const Inputs *inputs, FrameRef frame, char room[PATH_MAX]) {
    const Folder *folder = folder_of(inputs, frame.operand);
    return folder ? folder_path(folder, frame.index, room) : inputs->paths[frame.operand];
}

size_t inputs_place_in_file(const Inputs *inputs, FrameRef frame) {
    return inputs->operands[frame.operand].folder ? 0 : frame.index;
}

void inputs_name(const Inputs *inputs, FrameRef frame, char name[FRAME_NAME_SIZE]) {
    char room[PATH_MAX];
    const size_t place = inputs_place_in_file(inputs, frame);
    (void)snprintf(name, FRAME_NAME_SIZE, place > 0 ? "%s: frame %zu" : "%s",
                   source_name(inputs_path(inputs, frame, room)), place);
}

const char *inputs_fault(const Inputs *inputs, FrameRef frame) {
    const Operand *operand = &inputs->operands[frame.operand];
    return frame.index + 1 == operand->frames ? operand->fault : NULL;
}

bool inputs_is_stray(const Inputs *inputs, FrameRef frame) {
    const size_t file = frame.index - inputs_place_in_file(inputs, frame);
    return inputs->strays && inputs->strays[inputs->operands[frame.operand].first_file + file];
}

// A file is looked at before it is read, so a change in between only makes its outputs stale.
Fingerprint inputs_fingerprint(Inputs *inputs, FrameRef frame) {
    char room[PATH_MAX];
    Fingerprint fingerprint = inputs->operands[frame.operand].fingerprint;
    if (inputs->operands[frame.operand].folder || inputs->layout.grouping == GROUP_LISTED) {
        const FrameRef seen = {frame.operand, frame.index, 1};
        if (memcmp(&seen, &inputs->last_seen, sizeof seen) != 0)
            inputs->last_fingerprint = fingerprint_of_input(inputs_path(inputs, frame, room));
        inputs->last_seen = seen;
        fingerprint = inputs->last_fingerprint;
    }
    fingerprint.metadata = hash_number(fingerprint.metadata, inputs_place_in_file(inputs, frame));
    return fingerprint;
}

bool inputs_visit(const Inputs *inputs, bool folders,
                  bool (*visit)(void *context, const char *path, size_t side, Error *error),
                  void *context, Error *error) {
    bool ok = true;
    char room[PATH_MAX];
    for (size_t i = 0; ok && folders && i < ITEM_MAX_INPUTS && inputs->replaced[i]; i++)
        ok = visit(context, inputs->replaced[i], i, error);
    for (size_t i = 0; ok && i < inputs->count; i++) {
        const Folder *folder = folder_of(inputs, i);
        if (folders == (folder != NULL))
            ok = visit(context, inputs->paths[i], side_of(inputs, i), error);
        for (size_t k = 0; ok && !folders && folder && folder->has_links && k < folder->count; k++)
            ok = visit(context, folder_path(folder, k, room), side_of(inputs, i), error);
    }
    return ok;
}

void inputs_size_pool(Inputs *inputs, size_t items, size_t most_weight) {
    const bool one_each =
        inputs->layout.grouping == GROUP_SINGLE || layout_keeps_frames(&inputs->layout);
    inputs->pool.wanted = items > 1 ? (items + 1) * (one_each ? 1 : 2) : 0;
    inputs->pool.most_weight = most_weight;
}

static InputFrame *new_frame(Inputs *inputs, FrameRef ref, Error *error) {
    InputFrame *frame = frame_pool_take(&inputs->pool, error);
    if (!frame)
        return NULL;
    char room[PATH_MAX];
    (void)snprintf(frame->path, sizeof frame->path, "%s", inputs_path(inputs, ref, room));
    inputs_name(inputs, ref, frame->name);
    frame->reader = reader_of(inputs, ref.operand);
    frame->ref = ref;
    frame->fingerprint = inputs->resumes ? inputs_fingerprint(inputs, ref) : (Fingerprint){0};
    return frame;
}

void inputs_release(Inputs *inputs, InputFrame *const *frames, size_t count) {
    for (size_t i = 0; i < count; i++)
        frame_pool_release(&inputs->pool, frames[i]);
}

static void open_cursor(Inputs *inputs, Cursor *cursor, size_t operand) {
    const bool peeked = operand == 0 && inputs->operands[0].is_pipe;
    cursor->operand = operand;
    frame_stream_open(&cursor->stream, reader_of(inputs, operand), inputs->paths[operand],
                      peeked ? inputs->peeked : NULL);
    if (peeked)
        inputs->peeked = NULL;
}

// The two pipes of a pair are opened together, as one writer may open both before it fills either.
static Cursor *open_pipe(Inputs *inputs, size_t operand) {
    const bool zipped = inputs->layout.grouping == GROUP_ZIPPED;
    for (size_t i = zipped ? operand / 2 * 2 : operand; i <= (zipped ? operand | 1 : operand);
         i++) {
        Cursor *cursor = &inputs->pipes[side_of(inputs, i)];
        if (inputs->operands[i].is_pipe && (!cursor->stream.reader || cursor->operand != i))
            open_cursor(inputs, cursor, i);
    }
    return &inputs->pipes[side_of(inputs, operand)];
}

bool inputs_has_frame(Inputs *inputs, size_t operand, size_t index) {
    Operand *pipe = &inputs->operands[operand];
    while (!pipe->counted && pipe->frames <= index) {
        Cursor *cursor = open_pipe(inputs, operand);
        FrameStream *stream = &cursor->stream;
        if ((pipe->counted = frame_stream_is_over(stream)))
            break;
        InputFrame *frame =
            new_frame(inputs, (FrameRef){operand, pipe->frames++, 0}, &stream->error);
        if (!frame || !frame_stream_next(stream, &frame->packet))
            note_fault(pipe, &stream->error);
        if (frame && stream->broken)
            input_frame_fail(frame, &stream->error);
        if (frame)
            held_frames_add(&cursor->held, &inputs->pool, frame);
    }
    return index < pipe->frames;
}

// Counting may not have seen the damage that ends a stream. It is reported once.
static void read_from_stream(Inputs *inputs, Cursor *cursor, InputFrame *frame) {
    FrameStream *stream = &cursor->stream;
    const FrameRef ref = frame->ref;
    if (!stream->reader || cursor->operand != ref.operand || stream->next > ref.index)
        open_cursor(inputs, cursor, ref.operand);
    frame->reported = stream->broken && stream->next > 0;
    while (stream->next < ref.index)
        frame_stream_next(stream, NULL);
    if (!frame_stream_next(stream, &frame->packet))
        input_frame_fail(frame, &stream->error);
}

static InputFrame *take_frame(Inputs *inputs, FrameRef ref, size_t role, Error *error) {
    const Operand *operand = &inputs->operands[ref.operand];
    Cursor *pipe = &inputs->pipes[side_of(inputs, ref.operand)];
    HeldFrames *kept = &inputs->files[1].held;
    InputFrame *frame = held_frames_find(operand->is_pipe ? &pipe->held : kept, ref);
    if (frame) {
        frame->holders++;
        return frame;
    }
    if (!(frame = new_frame(inputs, ref, error)))
        return NULL;
    if (inputs_fault(inputs, ref)) {
        error_format(&frame->error, "%s", inputs_fault(inputs, ref));
        input_frame_fail(frame, &frame->error);
    } else if (operand->folder || (operand->frames == 1 && ref.index == 0)) {
        frame->unread = true;
    } else {
        read_from_stream(inputs, operand->is_pipe ? pipe : &inputs->files[role], frame);
    }
    if (role == 1 && layout_keeps_frames(&inputs->layout)) {
        frame->holders++;
        held_frames_add(kept, &inputs->pool, frame);
    }
    return frame;
}

static size_t earlier_input(const Inputs *inputs, size_t count) {
    return inputs->layout.step < 0 ? count - 1 : 0;
}

bool inputs_take(Inputs *inputs, const FrameRef *refs, size_t count, InputFrame **frames,
                 Error *error) {
    const size_t earlier = earlier_input(inputs, count), later = count - 1 - earlier;
    frames[earlier] = take_frame(inputs, refs[earlier], 0, error);
    if (!frames[earlier] || count == 1 ||
        (frames[later] = take_frame(inputs, refs[later], 1, error)))
        return frames[earlier] != NULL;
    inputs_release(inputs, &frames[earlier], 1);
    return false;
}

void inputs_pass(Inputs *inputs, const FrameRef *refs, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (inputs->layout.grouping == GROUP_CONSECUTIVE && i != earlier_input(inputs, count))
            continue;
        held_frames_release(&inputs->pipes[side_of(inputs, refs[i].operand)].held, &inputs->pool,
                            refs[i]);
        held_frames_release(&inputs->files[1].held, &inputs->pool, refs[i]);
    }
}
