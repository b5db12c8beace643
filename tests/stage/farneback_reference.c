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

static size_t clamped_index(int x, int y, int width, int height) {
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
                    const double sample = image[clamped_index(i, j, width, height)];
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

// A 2x2 matrix by rows and a right-hand side, or a mismatch for each candidate.
enum { A, B, C, D, E, F, SUMMANDS };

typedef struct {
    double values[SUMMANDS];
} Summands;

static void add_quadratic(Quadratic *sum, Expansion expansion, size_t index, double weight) {
    sum->a[0][0] += weight * expansion.axes[index].xx;
    sum->a[1][1] += weight * expansion.axes[index].yy;
    sum->a[0][1] += weight * expansion.xy[index] / 2;
    sum->a[1][0] += weight * expansion.xy[index] / 2;
    sum->b[0] += weight * expansion.axes[index].x;
    sum->b[1] += weight * expansion.axes[index].y;
}

// How far a position is inside an axis of `count` pixels.
static double margin(double at, int count) {
    return fmin(at, count - 1 - at);
}

static double trust(const RefineJob *job, int x, int y, double to_x, double to_y) {
    const int distances[] = {x, y, job->width - 1 - x, job->height - 1 - y};
    double product = 1, least = fmin(margin(to_x, job->width), margin(to_y, job->height));
    for (size_t i = 0; i < COUNT_OF(distances); i++) {
        product *= fmin((distances[i] + 1) / 8.0, 1);
        least = fmin(least, distances[i]);
    }
    return job->skip_outside ? fmax(fmin((least + 1) / 4, 1), 0) : product;
}

static Summands pixel_system(const RefineJob *job, int x, int y) {
    const int width = job->width, height = job->height;
    const FlowVector flow = job->flow[pixel_index(x, y, width)];
    Quadratic first = {0}, second = {0};
    add_quadratic(&first, job->from, pixel_index(x, y, width), 1);
    const double to_x = (float)x + flow.u, to_y = (float)y + flow.v;
    const bool sampled =
        job->skip_outside || (margin(to_x, width) >= 0 && margin(to_y, height) >= 0);
    for (int j = (int)floor(to_y); sampled && j <= (int)ceil(to_y); j++)
        for (int i = (int)floor(to_x); i <= (int)ceil(to_x); i++)
            add_quadratic(&second, job->to, clamped_index(i, j, width, height),
                          (1 - fabs(i - to_x)) * (1 - fabs(j - to_y)));

    double a[2][2], change[2];
    for (int i = 0; i < 2; i++) {
        for (int j = 0; j < 2; j++)
            a[i][j] = sampled ? (first.a[i][j] + second.a[i][j]) / 2 : first.a[i][j];
        change[i] = (first.b[i] - second.b[i]) / 2 + a[i][0] * flow.u + a[i][1] * flow.v;
    }
    const double weight = pow(trust(job, x, y, to_x, to_y), 2), inertia = job->inertia;
    Summands system;
    for (int i = 0; i < 2; i++) {
        for (int j = 0; j < 2; j++)
            system.values[A + 2 * i + j] =
                weight * (a[0][i] * a[0][j] + a[1][i] * a[1][j]) + (i == j ? inertia : 0);
        system.values[E + i] = weight * (a[0][i] * change[0] + a[1][i] * change[1]) +
                               inertia * (i == 0 ? flow.u : flow.v);
    }
    return system;
}

// The weighted mean along (step_x, step_y).
static const Summands *pool(const Summands *pixels, const RefineJob *job, bool gaussian, int step_x,
                            int step_y) {
    const int width = job->width, height = job->height, radius = job->window.radius;
    const double sigma = gaussian ? 0.3 * radius : 0;
    Summands *means = test_host_array(pixel_index(0, height, width), sizeof *means);
    double total = 0;
    for (int k = -radius; k <= radius; k++)
        total += bell(k, sigma);
    for (int k = -radius; k <= radius; k++) {
        const double weight = bell(k, sigma) / total;
        for (int y = 0; y < height; y++) {
            for (int x = 0; x < width; x++) {
                const Summands *pixel =
                    &pixels[clamped_index(x + k * step_x, y + k * step_y, width, height)];
                for (int i = 0; i < SUMMANDS; i++)
                    means[pixel_index(x, y, width)].values[i] += weight * pixel->values[i];
            }
        }
    }
    return means;
}

static const Summands *window_means(const RefineJob *job, bool gaussian,
                                    Summands (*make)(const RefineJob *job, int x, int y)) {
    Summands *pixels = test_host_array(pixel_index(0, job->height, job->width), sizeof *pixels);
    for (int y = 0; y < job->height; y++)
        for (int x = 0; x < job->width; x++)
            pixels[pixel_index(x, y, job->width)] = make(job, x, y);
    return pool(pool(pixels, job, gaussian, 1, 0), job, gaussian, 0, 1);
}

void reference_update(const RefineJob *job, bool gaussian, double damping) {
    const Summands *means = window_means(job, gaussian, pixel_system);
    for (size_t i = 0; i < pixel_index(0, job->height, job->width); i++) {
        const double *s = means[i].values;
        const double determinant = s[A] * s[D] - s[B] * s[C] + damping;
        job->refined[i].u = (float)((s[D] * s[E] - s[B] * s[F]) / determinant);
        job->refined[i].v = (float)((s[A] * s[F] - s[C] * s[E]) / determinant);
    }
}

static const int DIRECTIONS[][2] = {{0, 0}, {1, 0}, {0, 1}, {-1, 0}, {0, -1}};

static FlowVector offer(const RefineJob *job, int x, int y, size_t direction) {
    return job
        ->flow[clamped_index(x + job->reach * DIRECTIONS[direction][0],
                             y + job->reach * DIRECTIONS[direction][1], job->width, job->height)];
}

static Summands pixel_mismatches(const RefineJob *job, int x, int y) {
    const AxisTerms from = job->from.axes[pixel_index(x, y, job->width)];
    Summands mismatches = {0};
    for (size_t i = 0; i < COUNT_OF(DIRECTIONS); i++) {
        const FlowVector flow = offer(job, x, y, i);
        const float to_x = (float)x + flow.u, to_y = (float)y + flow.v;
        mismatches.values[i] = 0.4 * (fabsf(from.x) + fabsf(from.y));
        if (margin(to_x, job->width) >= 0 && margin(to_y, job->height) >= 0) {
            const AxisTerms to =
                job->to.axes[pixel_index((int)(to_x + 0.5f), (int)(to_y + 0.5f), job->width)];
            mismatches.values[i] = fabsf(from.x - to.x) + fabsf(from.y - to.y);
        }
    }
    return mismatches;
}

size_t reference_count_poor_choices(const RefineJob *job, bool gaussian) {
    const Summands *means = window_means(job, gaussian, pixel_mismatches);
    size_t poor = 0;
    for (int y = 0; y < job->height; y++) {
        for (int x = 0; x < job->width; x++) {
            const size_t index = pixel_index(x, y, job->width);
            double least = INFINITY, chosen = INFINITY;
            for (size_t i = 0; i < COUNT_OF(DIRECTIONS); i++) {
                const FlowVector own = job->flow[index], offered = offer(job, x, y, i);
                const bool close = fabsf(offered.u - own.u) + fabsf(offered.v - own.v) <= 1;
                const FlowVector flow = close ? own : offered;
                least = fmin(least, means[index].values[i]);
                if (flow.u == job->refined[index].u && flow.v == job->refined[index].v)
                    chosen = fmin(chosen, means[index].values[i]);
            }
            poor += chosen > least * (1 + 1e-5);
        }
    }
    return poor;
}
