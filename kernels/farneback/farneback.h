// Dense optical flow after Gunnar Farnebäck, "Two-Frame Motion Estimation Based on Polynomial
// Expansion" (SCIA 2003). Each pixel's surroundings are fitted with a quadratic in both frames;
// how the fits differ gives equations for the motion, which are pooled over a window and solved,
// repeatedly and from coarse to fine.
#pragma once

#include "kernels/shared/flow_method.h"

BEGIN_C_API

enum {
    FARNEBACK_MAX_LEVELS = 32,
    FARNEBACK_LEAST_MIN_SIDE = 4,
    FARNEBACK_MAX_WINDOW = 255,
    FARNEBACK_MAX_ITERATIONS = 1000,
    FARNEBACK_MAX_POLY_N = 15,
};
#define FARNEBACK_LEAST_SCALE 0.1
#define FARNEBACK_MAX_SCALE 0.95
#define FARNEBACK_LEAST_POLY_SIGMA 0.3
#define FARNEBACK_MAX_POLY_SIGMA 10.0

typedef struct {
    int levels;       // at most, the frame included; more follow larger motion
    int min_side;     // no level is made with a shorter side than this
    float scale;      // of a level to the one below; nearer 1 is steadier and slower
    int window;       // odd side of the pooling window; wider resists noise and blurs motion edges
    bool gaussian;    // weigh the window by a Gaussian, which acts like a narrower, rounder box
    int iterations;   // at each level; time grows in step
    int poly_n;       // the fit reaches this far to each side; 3 poly_sigma or more cuts off little
    float poly_sigma; // of the fit's Gaussian weights; larger resists noise and loses detail
} FarnebackParams;

// What OpenCV's calcOpticalFlowFarneback() gives for (0.5, 5, 13, 10, 5, 1.1, 0). Its count of
// levels leaves out the frame.
extern const FarnebackParams FARNEBACK_CLASSIC;

extern const FlowMethod FARNEBACK_METHOD; // takes FarnebackParams

END_C_API
