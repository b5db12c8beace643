// One run of cv-depth.
#pragma once

#include "common/batch/batch.h"
#include "tools/depth/triangulate.h"

typedef struct {
    const char *calibration_path, *colour_path;
    Cameras cameras;
    float focal, baseline, centre_x, centre_y, doffs, max_depth; // NaN where not given
    Geometry geometry; // its unit is an option, and the rest follows from the others
} DepthSettings;

// Checks the usage, does the run, and returns the exit status.
int ranging_run(Batch *batch, void *settings);
