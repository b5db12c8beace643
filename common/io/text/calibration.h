// The geometry of a rectified pair, from Middlebury's calib.txt or KITTI's projection matrices.
// Errors name the file, and the line where one is at fault.
#pragma once

#include "common/base/error.h"

// Depth is baseline x focal_x / (disparity + doffs).
typedef struct {
    double focal_x, focal_y, centre_x, centre_y; // of the left camera, in pixels
    double doffs;                                // the right camera's centre_x less the left's
    double baseline;                             // in metres
    size_t width, height;                        // 0 where the file does not say
} Calibration;

// KITTI's cameras 2 and 3, or 0 and 1. Auto takes the first of those pairs that the file has.
typedef enum { CAMERAS_AUTO, CAMERAS_COLOUR, CAMERAS_GREY } Cameras;

bool calibration_read_file(const char *path, Cameras cameras, Calibration *calibration,
                           Error *error) MUST_CHECK;

// What a Middlebury calib.txt says about scoring its scene.
typedef struct {
    size_t disparities; // ndisp
    size_t width;       // of the views that it counts for; 0 where the file does not say
    bool whole_pixels;  // isint: the truth has no fractions
} Scene;

bool scene_read_file(const char *path, Scene *scene, Error *error) MUST_CHECK;
