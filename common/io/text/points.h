// Point lists: the tools' own tables, and lists as people and spreadsheets write them.
#pragma once

#include "common/io/source.h"

typedef struct {
    float x, y;
} Point;

// What a table of keypoints says of a point beside its position.
typedef struct {
    float angle, size, response; // the angle in degrees; each 0 where there is no such column
} PointPose;

// What a list holds beside positions. Set `poses`, and zero the rest.
typedef struct {
    Buffer *poses; // optional: gets each point's PointPose where the header names a size or angle
    bool has_angle;
    bool has_other_frames;
} PointNotes;

// Appends the Points of a file, or of stdin for "-", in file order. Of a table with a `frame`
// column only the first frame counts. The error names the file and line.
bool points_read_file(const char *path, Buffer *points, PointNotes *notes, Error *error) MUST_CHECK;

// Likewise from an open source. The error names only the line.
bool points_read(Source *source, Buffer *points, PointNotes *notes, Error *error) MUST_CHECK;
