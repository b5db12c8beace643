#include "tests/stage/farneback_reference.h"

#include "tests/support/stage_test.h"

static double bell(int distance, double sigma) {
    return sigma > 0 ? exp(-distance * distance / (2 * sigma * sigma)) : 1;
}

static int mirror(int index, int count) {
    while (count > 1 && (index < 0 || index >= count))
        index = index < 0 ? -index : 2 * (count - 1) - index;
    return count > 1 ? index : 0;
}

static size_t nearest_pixel(int x, int y, int width, int height) {
    return pixel_index(clamp_int(x, 0, width - 1), clamp_int(y, 0, height - 1), width);
}

static double blurred(const Frame *frame, double scale, int x, int y) {
    const double sigma = (1 / scale - 1) / 2;
    const int radius = max_int((int)lrint(5 * sigma) | 1, 3) / 2;
    double sum = 0, total = 0;
    for (int j = -radius; j <= radius; j++) {
        for (int i = -radius; i <= radius; i++) {
            const double weight =
                scale < 1 ? bell(i, sigma) * bell(j, sigma) : (2 - i * i) * (2 - j * j);
            sum += weight *
                   frame_sample(frame, mirror(x + i, frame->width), mirror(y + j, frame->height));
            total += weight;
        }
    }
    return sum / total;
}

float reference_shrink(const Frame *frame, double scale, int width, int height, int x, int y) {
    const double at_x = (x + 0.5) * frame->width / width - 0.5;
    const double at_y = (y + 0.5) * frame->height / height - 0.5;
    double sum = 0;
    for (int j = (int)floor(at_y); j <= (int)ceil(at_y); j++)
        for (int i = (int)floor(at_x); i <= (int)ceil(at_x); i++)
            sum += (1 - fabs(i - at_x)) * (1 - fabs(j - at_y)) * blurred(frame, scale, i, j);
    return (float)sum;
}

enum { ONE, X, Y, XX, YY, XY, BASIS };

// Gauss-Jordan elimination of a positive definite matrix with its right-hand sides beside it.
static void eliminate(double *rows, size_t columns) {
    for (size_t pivot = 0; pivot < BASIS; pivot++) {
        for (size_t row = 0; row < BASIS; row++) {
            const double diagonal = rows[pivot * columns + pivot];
            const double factor = (rows[row * columns + pivot] - (row == pivot)) / diagonal;
            for (size_t column = 0; column < columns; column++)
                rows[row * columns + column] -= factor * rows[pivot * columns + column];
        }
    }
}

// Row k holds, after BASIS other numbers, what each pixel of the patch adds to term k.
static const double *dual_basis(int radius, double sigma, size_t columns) {
    double *rows = test_host_array(BASIS * columns, sizeof *rows);
    size_t column = BASIS;
    for (int j = -radius; j <= radius; j++) {
        for (int i = -radius; i <= radius; i++, column++) {
            const double basis[BASIS] = {1, i, j, i * i, j * j, i * j};
            for (size_t k = 0; k < BASIS; k++) {
                rows[k * columns + column] = bell(i, sigma) * bell(j, sigma) * basis[k];
                for (size_t l = 0; l < BASIS; l++)
                    rows[k * columns + l] += rows[k * columns + column] * basis[l];
            }
        }
    }
    eliminate(rows, columns);
    return rows;
}

void reference_expand(const float *image, int width, int height, int radius, double sigma,
                      Expansion expansion) {
    const size_t columns = BASIS + (size_t)(2 * radius + 1) * (size_t)(2 * radius + 1);
    const double *dual = dual_basis(radius, sigma, columns);
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) {
            double fit[BASIS] = {0};
            size_t column = BASIS;
            for (int j = y - radius; j <= y + radius; j++) {
                for (int i = x - radius; i <= x + radius; i++, column++) {
                    const double sample = image[nearest_pixel(i, j, width, height)];
                    for (size_t k = X; k < BASIS; k++)
                        fit[k] += dual[k * columns + column] * sample;
                }
            }
            expansion.axes[pixel_index(x, y, width)] =
                (AxisTerms){(float)fit[X], (float)fit[Y], (float)fit[XX], (float)fit[YY]};
            expansion.xy[pixel_index(x, y, width)] = (float)fit[XY];
        }
    }
}

typedef struct {
    double a[2][2], b[2];
} Quadratic;

typedef struct {
    double g[2][2], h[2];
} System;

static void add_quadratic(Quadratic *sum, Expansion expansion, size_t index, double weight) {
    sum->a[0][0] += weight * expansion.axes[index].xx;
    sum->a[1][1] += weight * expansion.axes[index].yy;
    sum->a[0][1] += weight * expansion.xy[index] / 2;
    sum->a[1][0] += weight * expansion.xy[index] / 2;
    sum->b[0] += weight * expansion.axes[index].x;
    sum->b[1] += weight * expansion.axes[index].y;
}

static System pixel_system(Expansion from, Expansion to, FlowVector flow, int width, int height,
                           int x, int y) {
    Quadratic first = {0}, second = {0};
    add_quadratic(&first, from, pixel_index(x, y, width), 1);
    const double at_x = (float)x + flow.u, at_y = (float)y + flow.v;
    const bool inside = at_x >= 0 && at_y >= 0 && at_x < width - 1 && at_y < height - 1;
    for (int j = (int)at_y; inside && j <= (int)at_y + 1; j++)
        for (int i = (int)at_x; i <= (int)at_x + 1; i++)
            add_quadratic(&second, to, pixel_index(i, j, width),
                          (1 - fabs(i - at_x)) * (1 - fabs(j - at_y)));

    const double trust = (double)axis_trust(x, width) * axis_trust(y, height);
    double a[2][2], change[2];
    for (int i = 0; i < 2; i++) {
        for (int j = 0; j < 2; j++)
            a[i][j] = inside ? (first.a[i][j] + second.a[i][j]) / 2 : first.a[i][j];
        change[i] = (first.b[i] - second.b[i]) / 2 + a[i][0] * flow.u + a[i][1] * flow.v;
    }
    System system;
    for (int i = 0; i < 2; i++) {
        for (int j = 0; j < 2; j++)
            system.g[i][j] = trust * trust * (a[0][i] * a[0][j] + a[1][i] * a[1][j]);
        system.h[i] = trust * trust * (a[0][i] * change[0] + a[1][i] * change[1]);
    }
    return system;
}

// The weighted mean along (step_x, step_y).
static const System *pool(const System *systems, int width, int height, int radius, double sigma,
                          int step_x, int step_y) {
    System *means = test_host_array(pixel_index(0, height, width), sizeof *means);
    double total = 0;
    for (int k = -radius; k <= radius; k++)
        total += bell(k, sigma);
    for (int k = -radius; k <= radius; k++) {
        const double weight = bell(k, sigma) / total;
        for (int y = 0; y < height; y++) {
            for (int x = 0; x < width; x++) {
                const System *system =
                    &systems[nearest_pixel(x + k * step_x, y + k * step_y, width, height)];
                System *mean = &means[pixel_index(x, y, width)];
                for (int i = 0; i < 2; i++) {
                    mean->g[i][0] += weight * system->g[i][0];
                    mean->g[i][1] += weight * system->g[i][1];
                    mean->h[i] += weight * system->h[i];
                }
            }
        }
    }
    return means;
}

void reference_update(Expansion from, Expansion to, const FlowVector *flow, int width, int height,
                      int window, bool gaussian, FlowVector *updated) {
    const size_t count = pixel_index(0, height, width);
    System *systems = test_host_array(count, sizeof *systems);
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            systems[pixel_index(x, y, width)] =
                pixel_system(from, to, flow[pixel_index(x, y, width)], width, height, x, y);

    const int radius = window / 2;
    const double sigma = gaussian ? 0.3 * radius : 0;
    const System *across = pool(systems, width, height, radius, sigma, 1, 0);
    const System *means = pool(across, width, height, radius, sigma, 0, 1);
    for (size_t i = 0; i < count; i++) {
        const System *s = &means[i];
        const double determinant = s->g[0][0] * s->g[1][1] - s->g[0][1] * s->g[1][0] + 1e-3;
        updated[i].u = (float)((s->g[1][1] * s->h[0] - s->g[0][1] * s->h[1]) / determinant);
        updated[i].v = (float)((s->g[0][0] * s->h[1] - s->g[1][0] * s->h[0]) / determinant);
    }
}
