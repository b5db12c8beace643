// Disparity to depth maps and point clouds.
#pragma once

#include "common/batch/batch.h"
#include "common/io/format.h"
#include "common/io/text/calibration.h"

typedef enum { UNIT_METRES, UNIT_MILLIMETRES } Unit;

typedef struct {
    Calibration camera; // a centre of NaN stands for the middle of the image
    double max_depth;   // in metres; farther pixels count as unknown
    Unit unit;          // of all formats but PNG, which holds millimetres
} Geometry;

const char *unit_name(Unit unit);

// As PFM, TIFF, .npy or PNG.
bool triangulate_map(const Geometry *geometry, const Image *disparity, Format format, Buffer *out,
                     Error *error) MUST_CHECK;

// As PLY. `picture` is optional, and the size of the disparity.
bool triangulate_cloud(const Geometry *geometry, const Image *disparity, const Image *picture,
                       Buffer *out, Error *error) MUST_CHECK;
