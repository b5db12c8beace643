// What a tool and the engine tell each other. Data only.
#pragma once

#include "common/batch/inputs.h"
#include "common/batch/template.h"

enum {
    BATCH_MAX_OUTPUTS = 3,
    BATCH_MAX_SIDE_INPUTS = 4,
    BATCH_MAX_WORKERS = 8,
    ITEM_MAX_RESULTS = 2
};

typedef enum {
    OUTPUT_STREAM,        // stdout, a device or a FIFO: items back to back, each as it is done
    OUTPUT_FILE_PER_ITEM, // written by any thread
    OUTPUT_SHARED_FILE,   // written in order, and named when its last item is in
} OutputMode;

typedef struct {
    const char *pattern; // a template, or "-"
    Format format;
    bool format_given; // so the extension is free
    bool joins;        // a file can hold several items
    // Optional: makes one whole of a file in which several items lie back to back.
    bool (*link)(int descriptor, size_t items, Error *error);
    bool is_stream;
    char axis; // what %a is, or 0 where it has no meaning
    TemplateFields fields;
} Output;

// A fixed name waits for the end of the run, in case another item claims it.
static inline OutputMode output_mode(const Output *output) {
    if (output->is_stream)
        return OUTPUT_STREAM;
    return template_is_fixed(output->fields) || (output->joins && !output->fields.by_index)
               ? OUTPUT_SHARED_FILE
               : OUTPUT_FILE_PER_ITEM;
}

// What one item adds to one output. The buffers come empty.
typedef struct {
    size_t output; // its index
    Format format;
    Buffer header; // written once, at the start of a file; all its items must agree on it
    Buffer body;
    bool only_marks_place; // the body is left out where a whole run puts no other item in the file

    // The engine's.
    Buffer name;
    bool written;            // already, as a file of its own
    Fingerprint fingerprint; // of that file
} Encoding;

// The unit of work: one frame or a pair, and what becomes of it.
typedef struct {
    size_t index;    // among all items of the run, from 0
    size_t position; // among the items of its sequence, from 0
    size_t input_count;
    FrameRef refs[ITEM_MAX_INPUTS];
    InputFrame *inputs[ITEM_MAX_INPUTS]; // for the tool to read

    // The tool's, from computing to encoding. They come with an earlier item's storage;
    // `records` comes empty.
    Image results[ITEM_MAX_RESULTS];
    Buffer records;

    Encoding encodings[BATCH_MAX_OUTPUTS];
    uint64_t recipe; // under -r: a hash of all but its frames that its outputs depend on
    bool failed;
    Error error; // empty where a frame's or an earlier item's error is the cause
} Item;

// What computes items, one at a time, on a thread of its own. Every step is optional. Errors give
// the cause alone, and one of the kind ERROR_FATAL ends the run.
typedef struct {
    // May use `threads` threads. Without this step, the state is the batch's `tool`. The first
    // worker is made while the first frames decode, and not at all where there is nothing to do.
    void *(*create)(void *tool, size_t threads, Error *error);
    bool (*compute)(void *state, Item *item, Error *error);
    void (*destroy)(void *state);
    // How many workers suit items like the last one. Without this step there is one, and it gets
    // the items in order. An item that fails on one of several is given to a single one again.
    size_t (*copies)(const void *state);
} Worker;

typedef struct {
    const Command *command;
    Invocation invocation;
    Inputs *inputs;
    InputLayout layout;
    const char *side_inputs[BATCH_MAX_SIDE_INPUTS];    // files that options name
    const char *side_templates[BATCH_MAX_SIDE_INPUTS]; // likewise, with a file for each item
    Output outputs[BATCH_MAX_OUTPUTS];
    size_t output_count;
    size_t first_number; // what %d is for item 0

    size_t most_items, most_in_flight; // 0 for no limit
    bool chained;   // each item builds on the one before, so a failure ends its sequence
    bool any_sizes; // the two inputs of an item may differ in size

    // What outputs depend on beside their frames, for -r: a hash of the tool's settings and side
    // inputs, and whether the item's numbers or its inputs' paths show in them.
    uint64_t parameters;
    bool shows_numbers, shows_paths;

    void *tool; // what the steps get
    Worker worker;
    // For each output in turn; on any thread, and several items at once.
    bool (*encode)(const void *tool, Item *item, Encoding *encoding, Error *error);
    // Optional. For each sound item, in order, before it is added to shared files and streams.
    void (*commit)(void *tool, const Item *item);
    // Optional. After the last item, if none has failed: what ends the first output.
    bool (*conclude)(void *tool, Buffer *ending, Error *error);
} Batch;
