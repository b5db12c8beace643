// What a Middlebury calib.txt says about scoring its scene.
#pragma once

#include "common/base/error.h"

typedef struct {
    size_t disparities; // ndisp
    size_t width;       // of the views that it counts for; 0 where the file does not say
    bool whole_pixels;  // isint: the truth has no fractions
} Scene;

// The error names the file.
bool scene_read_file(const char *path, Scene *scene, Error *error) MUST_CHECK;
