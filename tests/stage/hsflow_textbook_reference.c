#include "tests/stage/hsflow_textbook_reference.h"

#include "tests/support/check.h"

#include <stdlib.h>

static double limit(double value, double most) {
    return fmin(fmax(value, 0), most);
}

static double warped(const HsflowLineariseJob *job, int x, int y) {
    const FlowVector flow = job->flow[pixel_index(x, y, job->width)];
    const double at_x = limit((float)x + flow.u, job->width - 1);
    const double at_y = limit((float)y + flow.v, job->height - 1);
    double value = 0;
    for (int j = (int)floor(at_y); j <= (int)ceil(at_y); j++)
        for (int i = (int)floor(at_x); i <= (int)ceil(at_x); i++)
            value += (1 - fabs(i - at_x)) * (1 - fabs(j - at_y)) *
                     job->later[pixel_index(i, j, job->width)];
    return value;
}

static double mean_image(const HsflowLineariseJob *job, int x, int y) {
    x = clamp_int(x, 0, job->width - 1);
    y = clamp_int(y, 0, job->height - 1);
    return (job->earlier[pixel_index(x, y, job->width)] + warped(job, x, y)) / 2;
}

static double visibility(double position, int size) {
    return fmax(1 - fabs(position - limit(position, size - 1)), 0);
}

static HsflowConstraint constraint_at(const HsflowLineariseJob *job, int x, int y) {
    static const double taps[] = {1, -8, 0, 8, -1};
    const size_t index = pixel_index(x, y, job->width);
    const double gain = visibility((float)x + job->flow[index].u, job->width) *
                        visibility((float)y + job->flow[index].v, job->height) / 255;
    double ix = 0, iy = 0;
    for (int i = 0; i < (int)COUNT_OF(taps); i++) {
        ix += gain * taps[i] / 12 * mean_image(job, x + i - 2, y);
        iy += gain * taps[i] / 12 * mean_image(job, x, y + i - 2);
    }
    const double it = gain * (warped(job, x, y) - job->earlier[index]);
    const double norm = sqrt(job->alpha + ix * ix + iy * iy);
    return (HsflowConstraint){(float)(ix / norm), (float)(iy / norm), (float)(it / norm)};
}

void reference_linearise(const HsflowLineariseJob *job) {
    const int stride = hsflow_stride(job->width);
    for (int y = 0; y < job->height; y++) {
        for (int x = 0; x < stride; x++) {
            const HsflowConstraint constraint =
                x < job->width ? constraint_at(job, x, y) : (HsflowConstraint){0};
            job->constraints.x[pixel_index(x, y, stride)] = constraint.x;
            job->constraints.y[pixel_index(x, y, stride)] = constraint.y;
            job->constraints.t[pixel_index(x, y, stride)] = constraint.t;
        }
    }
}

typedef struct {
    double u, v;
} Increment;

static Increment neighbour_mean(const Increment *field, int width, int height, int x, int y) {
    static const int offsets[][2] = {{-1, 0}, {1, 0}, {0, -1}, {0, 1}};
    Increment sum = {0, 0};
    int count = 0;
    for (size_t n = 0; n < COUNT_OF(offsets); n++) {
        const int i = x + offsets[n][0], j = y + offsets[n][1];
        if (i >= 0 && i < width && j >= 0 && j < height) {
            sum.u += field[pixel_index(i, j, width)].u;
            sum.v += field[pixel_index(i, j, width)].v;
            count++;
        }
    }
    return count == 0 ? sum : (Increment){sum.u / count, sum.v / count};
}

static void iterate(const HsflowSolveJob *job, const Increment *old, Increment *next) {
    for (int y = 0; y < job->height; y++) {
        for (int x = 0; x < job->width; x++) {
            const size_t index = pixel_index(x, y, hsflow_stride(job->width));
            const double ix = job->constraints.x[index], iy = job->constraints.y[index];
            const Increment mean = neighbour_mean(old, job->width, job->height, x, y);
            const double residual = ix * mean.u + iy * mean.v + job->constraints.t[index];
            next[pixel_index(x, y, job->width)] =
                (Increment){mean.u - ix * residual, mean.v - iy * residual};
        }
    }
}

void reference_solve(const HsflowSolveJob *job) {
    const size_t count = pixel_index(0, job->height, job->width);
    Increment *fields[] = {check_allocate(count, sizeof(Increment)),
                           check_allocate(count, sizeof(Increment))};
    for (int iteration = 0; iteration < job->iterations; iteration++)
        iterate(job, fields[iteration % 2], fields[(iteration + 1) % 2]);
    for (size_t i = 0; i < count; i++) {
        job->flow[i].u += (float)fields[job->iterations % 2][i].u;
        job->flow[i].v += (float)fields[job->iterations % 2][i].v;
    }
    free(fields[0]);
    free(fields[1]);
}
