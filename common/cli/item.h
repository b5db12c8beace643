// The unit of work: one frame or a pair, and what a tool makes of it.
#pragma once

#include "common/base/buffer.h"
#include "common/base/image.h"
#include "common/io/keypoints.h"

enum { ITEM_MAX_INPUTS = 2, ITEM_MAX_RESULTS = 2 };

typedef struct {
    const char *name; // for messages: the path, and the frame's number within a stream
    const char *path; // of its file, or "-"
    Image image;
    Keypoints keypoints; // instead of the image, for CONTENT_KEYPOINTS
    bool alone;          // a table that is a whole operand; for pictures, see `tells_alone`
    float white;         // image_find_white() of a picture
    size_t serial;       // no other input of the run has it; never 0
} Input;

typedef struct {
    size_t index;    // among all items of the run, from 0
    size_t position; // among the items of its sequence, from 0
    size_t lane;     // on which it is computed; see Pipeline
    size_t input_count;
    const Input *inputs[ITEM_MAX_INPUTS];  // of one size, unless `any_sizes`
    size_t frame_numbers[ITEM_MAX_INPUTS]; // the inputs' places in their sequences, from 0

    // The tool's, from computing to encoding. They come with an earlier item's storage;
    // `records` comes empty.
    Image results[ITEM_MAX_RESULTS];
    Buffer records;
    bool ends_run; // set by a tool whose failure on this item would repeat on all later ones
} Item;
