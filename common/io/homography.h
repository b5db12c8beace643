// A 3x3 matrix in a text file, as the Oxford and HPatches sequences keep their truth.
#pragma once

#include "common/base/error.h"

typedef struct {
    double m[9]; // by rows
} Homography;

// Three rows of three numbers, or one of nine. The error names the file.
bool homography_read_file(const char *path, Homography *homography, Error *error) MUST_CHECK;
