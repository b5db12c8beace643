// The rows of a table of keypoints or tracks, a frame at a time, so that a pipe of any length will
// do.
#pragma once

#include "common/io/points.h"
#include "common/io/table.h"

typedef enum { STATE_GOING, STATE_NEW, STATE_ENDED } TrackState;

typedef struct {
    size_t frame;
    size_t label; // a track's id, or a keypoint's level
    Point place;
    float size, angle; // size 0 and angle NaN where the table has none
    TrackState state;
} PointRow;

// For qsort() and bsearch().
int point_rows_compare_labels(const void *a, const void *b);

typedef struct {
    Table *table;
    struct {
        size_t frame, x, y, label, size, angle, status;
    } columns;
    bool holds_tracks;
    bool has_next;
    bool next_is_blank; // it only says that its frame has no points
    bool goes_back;     // `next` is of an earlier frame than the row before it
    PointRow next;
} PointRows;

// `table` has read its header.
bool point_rows_start(PointRows *rows, Table *table, Error *error) MUST_CHECK;

// Appends the PointRows of `frame`, which is above that of the last call unless the count has
// restarted.
bool point_rows_take_frame(PointRows *rows, size_t frame, Buffer *taken, Error *error) MUST_CHECK;

// Whether the table counts its frames anew here, as cv-lk does for each sequence. If so, it goes
// on.
bool point_rows_restart(PointRows *rows);

// Fails if rows are left when the frames are over.
bool point_rows_check_end(const PointRows *rows, size_t frames_given, Error *error) MUST_CHECK;
