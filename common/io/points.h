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
