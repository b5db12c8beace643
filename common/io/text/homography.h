// A 3x3 matrix in a text file, as the Oxford and HPatches sequences keep their truth.
#pragma once

#include "common/io/source.h"

typedef struct {
    double m[9]; // by rows
} Homography;

// Three rows of three numbers, or one of nine. Errors give the cause alone.
bool homography_read(Source *source, Homography *homography, Error *error) MUST_CHECK;
