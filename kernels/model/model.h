// The geometry that most pairs of points agree on: Fischler and Bolles, "Random Sample Consensus"
// (1981), with a truncated quadratic score (Torr and Zisserman 2000), local refinement (Chum, Matas
// and Kittler 2003) and a test against chance (Moisan and Stival 2004). It runs on the caller's
// thread, and the result depends on the pairs and the parameters alone.
#pragma once

#include "common/base/error.h"

BEGIN_C_API

typedef enum {
    MODEL_NONE, // for options: nothing is fitted
    MODEL_SIMILARITY,
    MODEL_AFFINE,
    MODEL_HOMOGRAPHY,
    MODEL_FUNDAMENTAL,
} ModelKind;

// By ModelKind, and then NULL.
extern const char *const MODEL_KIND_NAMES[];

typedef struct {
    ModelKind kind;
    float threshold;  // an inlier's most error in px: from M a to b, or to either epipolar line
    int max_samples;  // more find a model among fewer inliers, and take longer where there is none
    float confidence; // sampling ends once a better model would have been drawn this surely
    int seed;
} ModelParams;

extern const ModelParams MODEL_DEFAULT; // of MODEL_NONE

// Finite coordinates, in pixels.
typedef struct {
    float xa, ya, xb, yb;
} PointPair;

typedef enum {
    MODEL_FOUND,
    MODEL_TOO_FEW,    // no pair is left to check those that fix a model
    MODEL_DEGENERATE, // the points coincide or lie on a line, so many models fit
    MODEL_CHANCE,     // unrelated points would agree as well
    MODEL_PLANAR,     // a homography explains the inliers, so many fundamental matrices fit
} ModelStatus;

// By ModelStatus: "ok", "few", "degenerate", "chance" and "planar".
extern const char *const MODEL_STATUS_NAMES[];

typedef struct {
    ModelStatus status;
    // By rows; NaN unless found. With a = (xa, ya, 1), a transform has b ~ M a and 1 as its last
    // element. A fundamental matrix has b' M a = 0, unit norm, and its largest element positive.
    double matrix[9];
    size_t inlier_count; // 0 unless found or planar
    double rms_error;    // of the inliers, in px; NaN without any
} Model;

// Fails only for want of memory. `inliers` is NULL, or gets a flag for each pair.
bool model_fit(const ModelParams *params, const PointPair *pairs, size_t count, Model *model,
               bool *inliers, Error *error) MUST_CHECK;

END_C_API
