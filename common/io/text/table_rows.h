// The rows of a table of keypoints, tracks or matches, a frame or a pair at a time, so that a pipe
// of any length will do. The Table has read its header, and must outlast the rows.
#pragma once

#include "common/io/text/points.h"
#include "common/io/text/table.h"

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
    size_t label_column, status_column;
    size_t columns[4]; // of x, y, size and angle
    bool holds_tracks;
    bool has_next;
    bool goes_back; // `next` is of an earlier frame than the row before it
    PointRow next;  // with NaN as its place where it only says that its frame has no points
} PointRows;

bool point_rows_start(PointRows *rows, Table *table, Error *error) MUST_CHECK;

// Appends the PointRows of `frame`, which rises from call to call until the count restarts.
bool point_rows_take_frame(PointRows *rows, size_t frame, Buffer *taken, Error *error) MUST_CHECK;

// Whether the table counts frames anew here, as cv-lk does for each sequence, and so goes on.
bool point_rows_restart(PointRows *rows);

// Fails if rows are left when the frames are over.
bool point_rows_check_end(const PointRows *rows, size_t frames_given, Error *error) MUST_CHECK;

typedef struct {
    Table *table;
    size_t coordinate_columns[4];
    bool has_row;      // the table stands on a row that is still to be taken
    size_t row_pair;   // of that row
    size_t pairs_read; // kept by the caller
} MatchRows;

// Whether a header names xa, ya, xb and yb.
bool table_holds_matches(const Table *table);

bool match_rows_start(MatchRows *rows, Table *table, Error *error) MUST_CHECK;
bool match_rows_get(const MatchRows *rows, Point *a, Point *b, Error *error) MUST_CHECK;
bool match_rows_advance(MatchRows *rows, Error *error) MUST_CHECK;

// Fails if rows are left when the pairs of pictures are over.
bool match_rows_check_end(const MatchRows *rows, Error *error) MUST_CHECK;
