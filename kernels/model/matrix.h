// The small linear algebra of model fitting. It rounds alike everywhere, as it needs no function
// but the square root.
#pragma once

#include "common/base/compiler.h"

typedef struct {
    double x, y, z;
} Vector;

typedef struct {
    double m[9]; // by rows
} Matrix;

static inline double vector_dot(Vector a, Vector b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline Vector vector_cross(Vector a, Vector b) {
    return (Vector){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline Vector matrix_row(const Matrix *a, int row) {
    return (Vector){a->m[3 * row], a->m[3 * row + 1], a->m[3 * row + 2]};
}

static inline Vector matrix_column(const Matrix *a, int column) {
    return (Vector){a->m[column], a->m[3 + column], a->m[6 + column]};
}

static inline Vector matrix_apply(const Matrix *a, Vector v) {
    return (Vector){vector_dot(matrix_row(a, 0), v), vector_dot(matrix_row(a, 1), v),
                    vector_dot(matrix_row(a, 2), v)};
}

static inline Matrix matrix_of_columns(Vector a, Vector b, Vector c) {
    return (Matrix){{a.x, b.x, c.x, a.y, b.y, c.y, a.z, b.z, c.z}};
}

Matrix matrix_product(Matrix a, Matrix b);
Matrix matrix_transposed(Matrix a);
Matrix matrix_scaled(Matrix a, double factor);

// a + factor b
Matrix matrix_sum(Matrix a, double factor, Matrix b);

// The sum of the products of like elements.
double matrix_dot(Matrix a, Matrix b);

// The inverse times the determinant.
Matrix matrix_adjugate(Matrix a);
double matrix_determinant(Matrix a);

// The nearest matrix of rank 2.
Matrix matrix_made_singular(Matrix a);

// The unit eigenvector of the least eigenvalue. `symmetric` has `size` rows, at most 9, and is
// overwritten.
void least_eigenvector(double *symmetric, int size, double *vector);

// Two independent solutions of seven homogeneous equations, which are overwritten. False where
// there are more.
bool null_space_of_seven(Matrix equations[7], Matrix solutions[2]) MUST_CHECK;

// The real roots of x^3 + a x^2 + b x + c. Returns how many.
int cubic_roots(double a, double b, double c, double roots[3]);
