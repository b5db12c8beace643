#include "kernels/model/matrix.h"

#include <float.h>
#include <math.h>

enum { ELEMENTS = 9, MAX_SWEEPS = 30, MAX_BISECTIONS = 100 };

Matrix matrix_product(Matrix a, Matrix b) {
    return matrix_of_columns(matrix_apply(&a, matrix_column(&b, 0)),
                             matrix_apply(&a, matrix_column(&b, 1)),
                             matrix_apply(&a, matrix_column(&b, 2)));
}

Matrix matrix_transposed(Matrix a) {
    return matrix_of_columns(matrix_row(&a, 0), matrix_row(&a, 1), matrix_row(&a, 2));
}

Matrix matrix_scaled(Matrix a, double factor) {
    return matrix_sum((Matrix){{0}}, factor, a);
}

Matrix matrix_sum(Matrix a, double factor, Matrix b) {
    for (int i = 0; i < ELEMENTS; i++)
        a.m[i] += factor * b.m[i];
    return a;
}

double matrix_dot(Matrix a, Matrix b) {
    double sum = 0;
    for (int i = 0; i < ELEMENTS; i++)
        sum += a.m[i] * b.m[i];
    return sum;
}

Matrix matrix_adjugate(Matrix a) {
    const Vector top = matrix_row(&a, 0), middle = matrix_row(&a, 1), bottom = matrix_row(&a, 2);
    return matrix_of_columns(vector_cross(middle, bottom), vector_cross(bottom, top),
                             vector_cross(top, middle));
}

double matrix_determinant(Matrix a) {
    return vector_dot(matrix_row(&a, 0), vector_cross(matrix_row(&a, 1), matrix_row(&a, 2)));
}

Matrix matrix_made_singular(Matrix a) {
    Matrix square = matrix_product(matrix_transposed(a), a), projection;
    double weakest[3];
    least_eigenvector(square.m, 3, weakest);
    for (int i = 0; i < ELEMENTS; i++)
        projection.m[i] = weakest[i / 3] * weakest[i % 3];
    return matrix_sum(a, -1, matrix_product(a, projection));
}

static void rotate(double *first, double *second, int count, int step, double cosine, double sine) {
    for (int i = 0; i < count * step; i += step) {
        const double p = first[i], q = second[i];
        first[i] = cosine * p - sine * q;
        second[i] = sine * p + cosine * q;
    }
}

// One sweep of Jacobi's method. Returns whether anything was left to turn.
static bool sweep(double *symmetric, double *vectors, int size, double negligible) {
    bool turned = false;
    for (int p = 0; p < size; p++) {
        for (int q = p + 1; q < size; q++) {
            const double coupling = symmetric[p * size + q];
            if (!(fabs(coupling) > negligible))
                continue;
            const double gap = (symmetric[q * size + q] - symmetric[p * size + p]) / (2 * coupling);
            const double tangent = copysign(1, gap) / (fabs(gap) + sqrt(gap * gap + 1));
            const double cosine = 1 / sqrt(tangent * tangent + 1), sine = tangent * cosine;
            rotate(symmetric + p, symmetric + q, size, size, cosine, sine);
            rotate(symmetric + p * size, symmetric + q * size, size, 1, cosine, sine);
            rotate(vectors + p * size, vectors + q * size, size, 1, cosine, sine);
            turned = true;
        }
    }
    return turned;
}

void least_eigenvector(double *symmetric, int size, double *vector) {
    double vectors[ELEMENTS * ELEMENTS] = {0}, trace = 0;
    for (int i = 0; i < size; i++) {
        vectors[i * size + i] = 1;
        trace += symmetric[i * size + i];
    }
    for (int i = 0; i < MAX_SWEEPS; i++)
        if (!sweep(symmetric, vectors, size, DBL_EPSILON * trace))
            break;
    int least = 0;
    for (int i = 1; i < size; i++)
        if (symmetric[i * size + i] < symmetric[least * size + least])
            least = i;
    for (int i = 0; i < size; i++)
        vector[i] = vectors[least * size + i];
}

// Gauss-Jordan elimination, each row by its largest element.
bool null_space_of_seven(Matrix equations[7], Matrix solutions[2]) {
    const double least_pivot = 1e-10;
    int pivots[7];
    bool is_pivot[ELEMENTS] = {false};
    for (int row = 0; row < 7; row++) {
        int pivot = 0;
        for (int i = 1; i < ELEMENTS; i++)
            if (fabs(equations[row].m[i]) > fabs(equations[row].m[pivot]))
                pivot = i;
        if (!(fabs(equations[row].m[pivot]) > least_pivot))
            return false;
        equations[row] = matrix_scaled(equations[row], 1 / equations[row].m[pivot]);
        equations[row].m[pivot] = 1;
        for (int other = 0; other < 7; other++)
            if (other != row)
                equations[other] =
                    matrix_sum(equations[other], -equations[other].m[pivot], equations[row]);
        pivots[row] = pivot;
        is_pivot[pivot] = true;
    }
    for (int i = 0, found = 0; i < ELEMENTS && found < 2; i++) {
        if (is_pivot[i])
            continue;
        Matrix *solution = &solutions[found++];
        *solution = (Matrix){{0}};
        solution->m[i] = 1;
        for (int row = 0; row < 7; row++)
            solution->m[pivots[row]] = -equations[row].m[i];
    }
    return true;
}

int cubic_roots(double a, double b, double c, double roots[3]) {
    const double precision = 1e-12;
    double high = 1 + fabs(a) + fabs(b) + fabs(c), low = -high;
    if (!isfinite(high))
        return 0;
    for (int i = 0; i < MAX_BISECTIONS && high - low > precision; i++) {
        const double x = (low + high) / 2;
        const bool below = ((x + a) * x + b) * x + c < 0;
        low = below ? x : low;
        high = below ? high : x;
    }
    roots[0] = low;
    // What remains is x^2 + 2 half x + rest.
    const double half = (a + low) / 2, rest = b + (a + low) * low;
    if (half * half < rest)
        return 1;
    roots[1] = -half - sqrt(half * half - rest);
    roots[2] = -half + sqrt(half * half - rest);
    return 3;
}
