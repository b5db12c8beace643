// Semi-global matching of a rectified pair: H. Hirschmüller, "Stereo Processing by Semiglobal
// Matching and Mutual Information", PAMI 2008; the centre-symmetric census is that of
// R. Spangenberg et al., "Weighted Semi-Global Matching and Center-Symmetric Census Transform for
// Robust Driver Assistance", 2013. Both back ends give the same bytes.
#pragma once

#include "kernels/device/device.h"

BEGIN_C_API

enum {
    SGM_MAX_DISPARITIES = 1024,
    SGM_MAX_PENALTY = 4000, // eight paths must sum within 16 bits
};

typedef enum {
    SGM_CENSUS_5X5_GRADIENT,  // with 8 more bits for the slope along the row
    SGM_CENSUS_5X5,           // the same under any rising change of brightness
    SGM_CENSUS_SYMMETRIC_9X7, // opposite pixels against each other: calmer, but blurs outlines
} SgmCensus;

typedef enum { SGM_PATHS_4, SGM_PATHS_8 } SgmPaths;
typedef enum { SGM_SUBPIXEL_NONE, SGM_SUBPIXEL_PARABOLA, SGM_SUBPIXEL_EQUIANGULAR } SgmSubpixel;

typedef struct {
    int min_disparity, disparities; // the search covers min_disparity + [0, disparities)
    SgmCensus census;
    SgmPaths paths;
    int p1;           // for a step of one pixel; lower follows slopes, higher is calmer
    int p2;           // for a larger jump, at least p1; lower keeps thin objects and more noise
    float edge_gain;  // p2 is divided by 1 + edge_gain x the grey step, so jumps favour edges
    float uniqueness; // a winner must cost less than this share of its rival; 1 accepts all
    SgmSubpixel subpixel;
    bool median;        // 3x3, in both views
    int lr_tolerance;   // pixels by which the two views may disagree; negative skips the check
    int speckle_size;   // smaller regions become unknown
    float speckle_step; // the largest difference between neighbours of one region
    bool edge_median;   // outlines move to the picture's edges; can erase very thin objects
    bool fill;          // holes take the farther of their row's neighbours
} SgmParams;

extern const SgmParams SGM_DEFAULT, SGM_CLASSIC;

// Two grey pictures in device memory, with samples as in a Frame.
typedef struct {
    const void *left, *right;
    int stride; // samples from row to row
    bool deep;
    const uint8_t *mask;       // optional, packed: left pixels that are zero here are left out
    const uint8_t *right_mask; // likewise: a match that falls on a zero here is unknown
} SgmViews;

typedef struct {
    int width, height;
    bool confidence; // whether that map is wanted
    // Bytes that the plan may take; 0 for what the device has free. Where the whole image needs
    // more, it is done in strips, which take longer and give the same result.
    size_t memory_limit;
} SgmShape;

typedef struct SgmPlan SgmPlan;

bool sgm_check_params(const SgmParams *params, Error *error) MUST_CHECK;

SgmPlan *sgm_create(Device *device, const SgmParams *params, const SgmShape *shape,
                    Error *error) MUST_CHECK;
void sgm_destroy(SgmPlan *plan);

// Queues the work.
void sgm_run(SgmPlan *plan, const SgmViews *views);

// Packed maps in device memory. Unknown disparity is +inf; confidence is 0 there, and where a
// pixel took its value from others.
const float *sgm_disparity(const SgmPlan *plan);
const float *sgm_confidence(const SgmPlan *plan);

size_t sgm_memory_bytes(const SgmPlan *plan);
int sgm_strip_count(const SgmPlan *plan);

// The least `memory_limit` that sgm_create() accepts.
size_t sgm_least_memory(Device *device, const SgmParams *params, const SgmShape *shape);

END_C_API
