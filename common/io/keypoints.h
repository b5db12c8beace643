// The described points of cv-features' tables, a frame at a time. Errors give the cause alone.
#pragma once

#include "common/io/points.h"
#include "common/io/table.h"

// A zeroed one is empty. Its storage is reused from frame to frame.
typedef struct {
    const char *type; // the descriptor column's name; equal types have equal pointers
    size_t descriptor_size, count;
    Buffer places, descriptors; // of Points, and of bytes
    bool whole_table;           // its table has no other frame
} Keypoints;

void keypoints_free(Keypoints *points);

// A table with one frame number, or none, is one frame. Any other counts from 0, and a number that
// it leaves out is a frame without points. Start with a zeroed reader.
typedef struct {
    Table table;
    struct {
        size_t frame, x, y, descriptor;
    } columns;
    bool from_zero; // may be set before the first frame: one frame number counts from 0 too
    bool started, failed;
    bool has_row; // the table stands on a row that is still to be taken
    bool has_ahead;
    size_t row_frame, ahead_frame, ahead_line, next_frame;
    Keypoints ahead;
} KeypointReader;

bool keypoints_at_end(const KeypointReader *reader);

// Optional, before the first frame: reads far enough to tell whether there are several frame
// numbers.
bool keypoints_survey(KeypointReader *reader, Source *source, bool *several,
                      Error *error) MUST_CHECK;

// `source` is the same in each call. After a failure the reader is at its end.
bool keypoints_next(KeypointReader *reader, Source *source, Keypoints *points,
                    Error *error) MUST_CHECK;

// Leaves the reader zeroed, and its source open.
void keypoints_close(KeypointReader *reader);

// Reads a table of one frame; one with more is an error.
bool keypoints_read_single(const char *path, Keypoints *points, Error *error) MUST_CHECK;

// Whether a file found in a folder is an input: by its extension, or else by its first bytes.
bool keypoints_is_table_file(const char *path);
