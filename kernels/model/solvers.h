// Each kind of model: from the fewest pairs that fix it, and by least squares. Coordinates are
// centred and of about unit size (Hartley 1997).
#pragma once

#include "kernels/model/matrix.h"
#include "kernels/model/model.h"

#include <math.h>

enum { MAX_SAMPLE_SIZE = 7, MAX_SOLUTIONS = 3 };

typedef struct {
    double xa, ya, xb, yb;
} Pair;

static inline Vector pair_a(const Pair *pair) {
    return (Vector){pair->xa, pair->ya, 1};
}

static inline Vector pair_b(const Pair *pair) {
    return (Vector){pair->xb, pair->yb, 1};
}

// How far a pair is from a model: the squared distance is algebraic / divisor.
typedef struct {
    double algebraic, divisor;
} Residual;

// A transform sends its inliers to a positive z: the others lie beyond the horizon.
static inline Residual pair_residual(ModelKind kind, const Matrix *model, const Pair *pair) {
    const Vector b = pair_b(pair), image = matrix_apply(model, pair_a(pair));
    if (kind != MODEL_FUNDAMENTAL) {
        const double dx = image.x - b.x * image.z, dy = image.y - b.y * image.z;
        return (Residual){dx * dx + dy * dy, image.z * fabs(image.z)};
    }
    const double back_x = vector_dot(matrix_column(model, 0), b);
    const double back_y = vector_dot(matrix_column(model, 1), b);
    const double in_a = back_x * back_x + back_y * back_y;
    const double in_b = image.x * image.x + image.y * image.y;
    const double product = vector_dot(image, b);
    return (Residual){product * product, in_a < in_b ? in_a : in_b};
}

static inline bool residual_is_within(Residual residual, double distance) {
    return residual.algebraic < distance * distance * residual.divisor;
}

static inline double residual_squared(Residual residual) {
    return residual.algebraic / residual.divisor;
}

size_t solver_sample_size(ModelKind kind);

// Returns how many models fit the sample. There is none where points are within `tolerance` of
// an arrangement that leaves the model open.
int solve_sample(ModelKind kind, const Pair *sample, double tolerance,
                 Matrix models[MAX_SOLUTIONS]);

// The fundamental matrix of a plane's homography and two pairs off that plane.
Matrix solve_parallax(const Matrix *plane, const Pair sample[2]);

// Weighted sums of each product of two of (xb, yb, 1) with each product of two of (xa, ya, 1).
// They hold the normal equations of every kind. Start with zeros.
typedef struct {
    double sums[6][6];
    size_t count;
} Moments;

void moments_add(Moments *moments, const Pair *pair, double weight);

// Replaces `model` by the one of least algebraic error, if the pairs are enough.
bool solve_moments(ModelKind kind, const Moments *moments, Matrix *model) MUST_CHECK;
