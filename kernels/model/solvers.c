#include "kernels/model/solvers.h"

enum { X, Y, ONE };

// Where Moments keeps the product of two coordinates.
static const int PRODUCT_INDEX[3][3] = {{0, 1, 2}, {1, 3, 4}, {2, 4, 5}};

size_t solver_sample_size(ModelKind kind) {
    static const size_t sizes[] = {[MODEL_SIMILARITY] = 2,
                                   [MODEL_AFFINE] = 3,
                                   [MODEL_HOMOGRAPHY] = 4,
                                   [MODEL_FUNDAMENTAL] = 7};
    return sizes[kind];
}

static double squared_distance(Vector p, Vector q) {
    return (p.x - q.x) * (p.x - q.x) + (p.y - q.y) * (p.y - q.y);
}

// Twice the signed area, or 0 for a triangle that is lower than `tolerance`.
static double triangle_area(Vector p, Vector q, Vector r, double tolerance) {
    const double area = vector_dot(p, vector_cross(q, r));
    const double least = area * area / (tolerance * tolerance);
    return squared_distance(p, q) < least && squared_distance(q, r) < least &&
                   squared_distance(r, p) < least
               ? area
               : 0;
}

// Turns and scales by (cosine, sine), and takes `from` to `to`.
static Matrix similarity(double cosine, double sine, Vector from, Vector to) {
    return (Matrix){{cosine, -sine, to.x - cosine * from.x + sine * from.y, sine, cosine,
                     to.y - sine * from.x - cosine * from.y, 0, 0, 1}};
}

static int sample_similarity(const Vector *a, const Vector *b, double tolerance, Matrix *model) {
    const double length = squared_distance(a[0], a[1]);
    if (length < tolerance * tolerance || squared_distance(b[0], b[1]) < tolerance * tolerance)
        return 0;
    const double ax = a[1].x - a[0].x, ay = a[1].y - a[0].y;
    const double bx = b[1].x - b[0].x, by = b[1].y - b[0].y;
    *model = similarity((ax * bx + ay * by) / length, (ax * by - ay * bx) / length, a[0], b[0]);
    return 1;
}

// The affine transform M with M from = to.
static Matrix affine(Matrix from, Matrix to) {
    Matrix model =
        matrix_scaled(matrix_product(to, matrix_adjugate(from)), 1 / matrix_determinant(from));
    model.m[6] = model.m[7] = 0;
    model.m[8] = 1;
    return model;
}

static int sample_affine(const Vector *a, const Vector *b, double tolerance, Matrix *model) {
    if (triangle_area(a[0], a[1], a[2], tolerance) == 0 ||
        triangle_area(b[0], b[1], b[2], tolerance) == 0)
        return 0;
    *model = affine(matrix_of_columns(a[0], a[1], a[2]), matrix_of_columns(b[0], b[1], b[2]));
    return 1;
}

// Each of the first three points goes to its partner, at the depth that brings the fourth to its
// own. Depths of unlike signs would put the horizon between the points.
static int sample_homography(const Vector *a, const Vector *b, double tolerance, Matrix *model) {
    const double area = triangle_area(a[0], a[1], a[2], tolerance);
    const double turn = area * triangle_area(b[0], b[1], b[2], tolerance);
    Matrix depths = {{0}};
    for (int i = 0; i < 3; i++) {
        const int j = (i + 1) % 3, k = (i + 2) % 3;
        const double in_a = triangle_area(a[3], a[j], a[k], tolerance);
        const double in_b = triangle_area(b[3], b[j], b[k], tolerance);
        if (!(in_a * in_b * turn > 0))
            return 0;
        depths.m[4 * i] = fabs(in_b / in_a) / area;
    }
    *model = matrix_product(matrix_product(matrix_of_columns(b[0], b[1], b[2]), depths),
                            matrix_adjugate(matrix_of_columns(a[0], a[1], a[2])));
    return 1;
}

// The seven-point method: of a pencil of solutions, those with no determinant.
static int sample_fundamental(const Vector *a, const Vector *b, Matrix *models) {
    Matrix equations[7], pencil[2];
    for (int i = 0; i < 7; i++)
        equations[i] = (Matrix){{b[i].x * a[i].x, b[i].x * a[i].y, b[i].x, b[i].y * a[i].x,
                                 b[i].y * a[i].y, b[i].y, a[i].x, a[i].y, 1}};
    if (!null_space_of_seven(equations, pencil))
        return 0;
    // The cubic det(base + x step) is steadier with the larger determinant leading.
    const bool swapped = fabs(matrix_determinant(pencil[0])) > fabs(matrix_determinant(pencil[1]));
    const Matrix base = pencil[swapped], step = pencil[!swapped];
    const double leading = matrix_determinant(step);
    if (leading == 0) {
        models[0] = base;
        models[1] = step;
        return 2;
    }
    double roots[MAX_SOLUTIONS];
    const int count =
        cubic_roots(matrix_dot(matrix_adjugate(step), matrix_transposed(base)) / leading,
                    matrix_dot(matrix_adjugate(base), matrix_transposed(step)) / leading,
                    matrix_determinant(base) / leading, roots);
    for (int i = 0; i < count; i++)
        models[i] = matrix_sum(base, roots[i], step);
    return count;
}

int solve_sample(ModelKind kind, const Pair *sample, double tolerance,
                 Matrix models[MAX_SOLUTIONS]) {
    Vector a[MAX_SAMPLE_SIZE] = {0}, b[MAX_SAMPLE_SIZE] = {0};
    for (size_t i = 0; i < solver_sample_size(kind); i++) {
        a[i] = pair_a(&sample[i]);
        b[i] = pair_b(&sample[i]);
    }
    switch (kind) {
    case MODEL_SIMILARITY:
        return sample_similarity(a, b, tolerance, models);
    case MODEL_AFFINE:
        return sample_affine(a, b, tolerance, models);
    case MODEL_HOMOGRAPHY:
        return sample_homography(a, b, tolerance, models);
    default:
        return sample_fundamental(a, b, models);
    }
}

Matrix solve_parallax(const Matrix *plane, const Pair sample[2]) {
    Vector lines[2];
    for (int i = 0; i < 2; i++)
        lines[i] = vector_cross(matrix_apply(plane, pair_a(&sample[i])), pair_b(&sample[i]));
    const Vector epipole = vector_cross(lines[0], lines[1]);
    return matrix_of_columns(vector_cross(epipole, matrix_column(plane, 0)),
                             vector_cross(epipole, matrix_column(plane, 1)),
                             vector_cross(epipole, matrix_column(plane, 2)));
}

void moments_add(Moments *moments, const Pair *pair, double weight) {
    const double xa = pair->xa, ya = pair->ya, xb = pair->xb, yb = pair->yb;
    const double of_a[6] = {xa * xa, xa * ya, xa, ya * ya, ya, 1};
    const double of_b[6] = {xb * xb, xb * yb, xb, yb * yb, yb, 1};
    for (int j = 0; j < 6; j++)
        for (int i = 0; i < 6; i++)
            moments->sums[j][i] += weight * of_b[j] * of_a[i];
    moments->count++;
}

// The sum of b[j] b[k] a a'.
static Matrix moments_block(const Moments *moments, int j, int k) {
    Matrix block;
    for (int i = 0; i < 9; i++)
        block.m[i] = moments->sums[PRODUCT_INDEX[j][k]][PRODUCT_INDEX[i / 3][i % 3]];
    return block;
}

// The sum of b a'.
static Matrix moments_across(const Moments *moments) {
    Matrix across;
    for (int i = 0; i < 9; i++)
        across.m[i] = moments->sums[PRODUCT_INDEX[i / 3][ONE]][PRODUCT_INDEX[i % 3][ONE]];
    return across;
}

static Matrix fit_similarity(const Moments *moments) {
    const double share = 1 / moments_across(moments).m[8];
    const Matrix aa = matrix_scaled(moments_block(moments, ONE, ONE), share);
    const Matrix ba = matrix_scaled(moments_across(moments), share);
    const Vector a = matrix_row(&ba, ONE), b = matrix_column(&ba, ONE); // the means
    const double spread = aa.m[0] + aa.m[4] - a.x * a.x - a.y * a.y;
    return similarity((ba.m[0] + ba.m[4] - b.x * a.x - b.y * a.y) / spread,
                      (ba.m[3] - ba.m[1] - b.y * a.x + b.x * a.y) / spread, a, b);
}

// What rows j and k of the model add to the squared algebraic error.
static Matrix normal_block(ModelKind kind, const Moments *moments, int j, int k) {
    if (kind == MODEL_FUNDAMENTAL)
        return moments_block(moments, j, k);
    if (j == ONE && k == ONE)
        return matrix_sum(moments_block(moments, X, X), 1, moments_block(moments, Y, Y));
    if (j == ONE || k == ONE)
        return matrix_scaled(moments_block(moments, j, k), -1);
    return matrix_scaled(moments_block(moments, ONE, ONE), j == k);
}

static Matrix fit_projective(ModelKind kind, const Moments *moments) {
    double normal[9 * 9];
    for (int j = 0; j < 3; j++) {
        for (int k = 0; k < 3; k++) {
            const Matrix block = normal_block(kind, moments, j, k);
            for (int i = 0; i < 9; i++)
                normal[(3 * j + i / 3) * 9 + 3 * k + i % 3] = block.m[i];
        }
    }
    Matrix model;
    least_eigenvector(normal, 9, model.m);
    if (kind == MODEL_FUNDAMENTAL)
        return matrix_made_singular(model);
    const Matrix across = moments_across(moments);
    const double mean_depth = vector_dot(matrix_row(&model, ONE), matrix_row(&across, ONE));
    return matrix_scaled(model, copysign(1, mean_depth));
}

bool solve_moments(ModelKind kind, const Moments *moments, Matrix *model) {
    if (moments->count <= solver_sample_size(kind))
        return false;
    const Matrix fitted = kind == MODEL_SIMILARITY ? fit_similarity(moments)
                          : kind == MODEL_AFFINE
                              ? affine(moments_block(moments, ONE, ONE), moments_across(moments))
                              : fit_projective(kind, moments);
    if (!isfinite(matrix_dot(fitted, fitted)))
        return false;
    *model = fitted;
    return true;
}
