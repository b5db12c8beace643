// A 3x3 matrix in a text file, as the Oxford and HPatches sequences keep their truth.
#pragma once

#include "common/io/points.h"
#include "tools/eval/paths.h"

typedef struct {
    double m[9]; // by rows
} Homography;

// Three rows of three numbers, or one of nine. The error names the file.
bool homography_read_file(const char *path, Homography *homography, Error *error) MUST_CHECK;

// How far `b` lies from the image of `a`. Not finite where that is at infinity.
double homography_error(const Homography *homography, Point a, Point b);

// A FolderLister of all files but pictures, tables and a README: H1to2p has no extension.
bool list_homographies(const char *folder, Paths *paths, Error *error) MUST_CHECK;
