// Point lists: the tools' own tables, and lists as people and spreadsheets write them.
#pragma once

#include "common/base/buffer.h"

typedef struct {
    float x, y;
} Point;

// Appends the Points of a file, or of stdin for "-", in file order. A header that names x and y
// picks the columns; otherwise they are the first two. Of a table with a `frame` column only the
// first frame counts. A header with no rows is an empty list. The error names the file and line.
bool points_read_file(const char *path, Buffer *points, Error *error) MUST_CHECK;

// What a table of keypoints says of a point beside its position.
typedef struct {
    float size, angle; // above 0; in degrees
    float response;    // 0 where there is no such column
} PointPose;

// The same, and appends a PointPose for each point where the header also names size and angle.
bool points_read_posed_file(const char *path, Buffer *points, Buffer *poses,
                            Error *error) MUST_CHECK;
