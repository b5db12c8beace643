// Dense optical flow after Gunnar Farnebäck, "Two-Frame Motion Estimation Based on Polynomial
// Expansion" (SCIA 2003). Each pixel's surroundings are fitted with a quadratic in both frames;
// how the fits differ gives equations for the motion, which are pooled over a window and solved,
// repeatedly and from coarse to fine.
//
// The default adds what the paper lacks for real scenes: normalised contrast, a median, and the
// propagation of good vectors to their neighbours, which restores the edges of moving things.
#pragma once

#include "kernels/shared/flow_method.h"

BEGIN_C_API

enum {
    FARNEBACK_MAX_LEVELS = 32,
    FARNEBACK_MIN_LEVEL_SIDE = 4,
    FARNEBACK_MAX_WINDOW = 255,
    FARNEBACK_MAX_ITERATIONS = 1000,
    FARNEBACK_MAX_POLY_N = 15,
    FARNEBACK_MAX_REACH = 1024,
};
#define FARNEBACK_MIN_SCALE 0.1
#define FARNEBACK_MAX_SCALE 0.95
#define FARNEBACK_MIN_POLY_SIGMA 0.3
#define FARNEBACK_MAX_POLY_SIGMA 10.0
#define FARNEBACK_MIN_NOISE 0.01
#define FARNEBACK_MAX_NOISE 255.0
#define FARNEBACK_MAX_WEIGHT 1000.0 // of damping and inertia

typedef struct {
    int levels;   // at most, the frame included; more follow larger motion
    int min_side; // no level is made with a shorter side than this
    float scale;  // of a level to the one below; nearer 1 is steadier and slower
    bool cascade; // at a scale of 0.5, halve each level into the next instead of sampling the frame

    float contrast_sigma; // over which contrast is normalised (see contrast.h); 0 leaves it alone
    float noise;          // grey levels; fainter detail is not raised to full weight
    int poly_n;       // the fit reaches this far to each side; 3 poly_sigma or more cuts off little
    float poly_sigma; // of the fit's Gaussian weights; larger resists noise and loses detail

    int window;     // odd side of the pooling window; wider resists noise and blurs motion edges
    bool gaussian;  // weigh the window by a Gaussian, which acts like a narrower, rounder box
    int iterations; // at the finest level; time grows in step
    int extra_iterations; // more at each level than at the one below, where they cost less
    float damping;        // draws the flow to 0 where there is little texture
    float inertia;        // draws it to the window's flow so far; more resists noise, and is slower
    bool skip_outside;    // a pixel that leaves the frame gives no equations

    int propagations; // of a level's last iterations, how many first try the neighbours' vectors
    int reach;        // to those neighbours, the first time; it then halves
    bool median;      // filter each level's result
} FarnebackParams;

extern const FarnebackParams FARNEBACK_DEFAULT;

// What OpenCV's calcOpticalFlowFarneback() gives for (0.5, 5, 13, 10, 5, 1.1, 0). Its count of
// levels leaves out the frame.
extern const FarnebackParams FARNEBACK_CLASSIC;

// Whether FarnebackParams are in range.
bool farneback_check_params(const void *params, Error *error) MUST_CHECK;

extern const FlowMethod FARNEBACK_METHOD; // takes FarnebackParams

END_C_API
