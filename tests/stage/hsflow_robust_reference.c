#include "tests/stage/hsflow_robust_reference.h"

#include "tests/support/stage_test.h"

#include <stdlib.h>

static size_t clamped(int x, int y, int width, int height) {
    return pixel_index(clamp_int(x, 0, width - 1), clamp_int(y, 0, height - 1), width);
}

static double limit(double value, double most) {
    return fmin(fmax(value, 0), most);
}

double reference_sharpened(const PyramidLevel *level, int x, int y) {
    static const double taps[] = {-0.35, 1.7, -0.35};
    double sum = 0;
    for (int j = 0; j < 3; j++)
        for (int i = 0; i < 3; i++)
            sum += taps[i] * taps[j] *
                   level->samples[clamped(x + i - 1, y + j - 1, level->width, level->height)];
    return sum;
}

static double bilinear(const SplinePair *splines, double x, double y) {
    double sum = 0;
    for (int j = (int)floor(y); j <= (int)ceil(y); j++)
        for (int i = (int)floor(x); i <= (int)ceil(x); i++)
            sum += (1 - fabs(x - i)) * (1 - fabs(y - j)) *
                   splines->later[clamped(i, j, splines->width, splines->height)];
    return sum;
}

// Of the field shifted by (dx, dy) and changed by (du, dv).
static double window_cost(const ChooseJob *job, int x, int y, int dx, int dy, int du, int dv) {
    const int width = job->splines.width, height = job->splines.height;
    const bool own = !dx && !dy && !du && !dv;
    double cost = own ? 0 : 25 * (0.02 + 0.01 * hypot(du, dv));
    for (int tap = 0; tap < 25; tap++) {
        const int at_x = clamp_int(x + tap % 5 - 2, 0, width - 1),
                  at_y = clamp_int(y + tap / 5 - 2, 0, height - 1);
        const FlowVector flow = job->source[clamped(at_x + dx, at_y + dy, width, height)];
        const double to_x = at_x + 0.5 + du + flow.u, to_y = at_y + 0.5 + dv + flow.v;
        if (to_x < 0 || to_x > width - 0.25 || to_y < 0 || to_y > height - 0.25)
            cost += fmax(0.6, (width < 16 || height < 16 ? 2 : 0.15) * hypot(du, dv));
        else
            cost += fabs((own ? bilinear(&job->splines, to_x - 0.5, to_y - 0.5)
                              : bilinear(&job->splines, floor(to_x), floor(to_y))) -
                         job->splines.earlier[pixel_index(at_x, at_y, width)]);
    }
    return cost;
}

bool reference_accepts_choice(const ChooseJob *job, int x, int y, FlowVector chosen) {
    const int reach = job->radius > 0 ? job->radius : 1, change = job->radius > 0;
    const int shift = change ? 0 : job->distance;
    double least = INFINITY, of_chosen = INFINITY;
    for (int j = -reach; j <= reach; j++) {
        for (int i = -reach; i <= reach; i++) {
            if (!change && i != 0 && j != 0)
                continue;
            const double cost =
                window_cost(job, x, y, shift * i, shift * j, change * i, change * j);
            const FlowVector flow = job->source[clamped(x + shift * i, y + shift * j,
                                                        job->splines.width, job->splines.height)];
            least = fmin(least, cost);
            if (flow.u + (float)(change * i) == chosen.u &&
                flow.v + (float)(change * j) == chosen.v)
                of_chosen = fmin(of_chosen, cost);
        }
    }
    return of_chosen <= least + 1e-4;
}

static double cubic_bell(double distance) {
    const double outer = fmax(2 - fabs(distance), 0), inner = fmax(1 - fabs(distance), 0);
    return (outer * outer * outer - 4 * inner * inner * inner) / 6;
}

static double cubic_bell_slope(double distance) {
    return (cubic_bell(distance + 1e-6) - cubic_bell(distance - 1e-6)) / 2e-6;
}

typedef struct {
    double value, x, y;
} Sample;

static Sample sample_spline(const float *spline, int width, int height, double x, double y) {
    Sample sample = {0};
    x = limit(x, width - 1);
    y = limit(y, height - 1);
    for (int j = (int)y - 1; j <= (int)y + 2; j++) {
        for (int i = (int)x - 1; i <= (int)x + 2; i++) {
            const double coefficient = spline[clamped(i, j, width, height)];
            sample.value += coefficient * cubic_bell(x - i) * cubic_bell(y - j);
            sample.x += coefficient * cubic_bell_slope(x - i) * cubic_bell(y - j);
            sample.y += coefficient * cubic_bell(x - i) * cubic_bell_slope(y - j);
        }
    }
    return sample;
}

static float link_between(const WeighJob *job, size_t a, size_t b) {
    const Penalties *penalties = &job->penalties;
    const double step = hypotf(job->flow[a].u - job->flow[b].u, job->flow[a].v - job->flow[b].v);
    const double edge = pow((job->grey[a] - job->grey[b]) * penalties->per_grey_step, 2);
    return (float)(penalties->link * (0.05 + 0.95 / (1 + edge)) /
                   hypot(1, step * penalties->per_flow_step));
}

void reference_weigh(const WeighJob *job) {
    const int width = job->splines.width, height = job->splines.height;
    for (int i = 0; i < width * height; i++) {
        const int x = i % width, y = i / width;
        const double u = job->flow[i].u, v = job->flow[i].v;
        const Sample earlier = sample_spline(job->splines.earlier, width, height, x, y);
        const Sample later = sample_spline(job->splines.later, width, height, x + u, y + v);
        const double change = later.value - earlier.value;
        const double visible = limit(x + u + 1, 1) * limit(width - x - u, 1) * limit(y + v + 1, 1) *
                               limit(height - y - v, 1);
        const double root = sqrt(visible / hypot(1, change * job->penalties.per_residual));
        const double ix = (earlier.x + later.x) / 2, iy = (earlier.y + later.y) / 2;
        job->system.constraints.x[i] = (float)(root * ix);
        job->system.constraints.y[i] = (float)(root * iy);
        job->system.constraints.t[i] = (float)(root * (change - ix * u - iy * v));
        job->system.right_links[i] = x + 1 < width ? link_between(job, i, i + 1) : 0;
        job->system.down_links[i] = y + 1 < height ? link_between(job, i, i + width) : 0;
    }
}

// Solves the pixel's two normal equations by Cramer's rule.
static void relax_at(const RelaxJob *job, double *us, double *vs, int x, int y) {
    const RobustSystem *system = &job->system;
    const int i = y * job->width + x;
    const int steps[] = {x > 0 ? -1 : 0, x + 1 < job->width, y > 0 ? -job->width : 0,
                         y + 1 < job->height ? job->width : 0};
    const double cx = system->constraints.x[i], cy = system->constraints.y[i];
    double links = 0, pull_u = -cx * system->constraints.t[i],
           pull_v = -cy * system->constraints.t[i];
    for (int k = 0; k < 4; k++) {
        const float *plane = k < 2 ? system->right_links : system->down_links;
        const double link = steps[k] == 0 ? 0 : plane[i + min_int(steps[k], 0)];
        links += link;
        pull_u += link * us[i + steps[k]];
        pull_v += link * vs[i + steps[k]];
    }
    const double uu = links + cx * cx, vv = links + cy * cy, uv = cx * cy;
    us[i] += 1.8 * ((vv * pull_u - uv * pull_v) / (uu * vv - uv * uv) - us[i]);
    vs[i] += 1.8 * ((uu * pull_v - uv * pull_u) / (uu * vv - uv * uv) - vs[i]);
}

void reference_relax(const RelaxJob *job) {
    const size_t count = pixel_index(0, job->height, job->width);
    double *us = test_host_array(count, sizeof *us), *vs = test_host_array(count, sizeof *vs);
    for (size_t i = 0; i < count; i++) {
        us[i] = job->source[i].u;
        vs[i] = job->source[i].v;
    }
    for (int half = 0; half < 2 * job->sweeps; half++)
        for (int y = 0; y < job->height; y++)
            for (int x = (y + half) % 2; x < job->width; x += 2)
                relax_at(job, us, vs, x, y);
    for (size_t i = 0; i < count; i++)
        job->target[i] = (FlowVector){(float)us[i], (float)vs[i]};
}

static double trust_at(const FlowMedianJob *job, int at_x, int at_y) {
    const int width = job->width, height = job->height;
    const int x = clamp_int(at_x, 0, width - 1), y = clamp_int(at_y, 0, height - 1);
    const FlowVector *flow = job->source;
    const double divergence =
        (flow[clamped(x + 1, y, width, height)].u - flow[clamped(x - 1, y, width, height)].u +
         flow[clamped(x, y + 1, width, height)].v - flow[clamped(x, y - 1, width, height)].v) /
        2;
    return pow(1 + pow(fmin(divergence, 0) / 0.3, 2), -2);
}

bool reference_accepts_median(const EdgeMedianJob *job, int x, int y, int component, float median) {
    const FlowMedianJob *fields = &job->fields;
    double below = 0, equal = 0, above = 0;
    for (int j = -2; j <= 2; j++) {
        for (int i = abs(j) - 2; i <= 2 - abs(j); i++) {
            const size_t tap = clamped(x + 3 * i, y + 3 * j, fields->width, fields->height);
            const float value = component ? fields->source[tap].v : fields->source[tap].u;
            const double step = job->grey[tap] - job->grey[pixel_index(x, y, fields->width)];
            *(value < median   ? &below
              : value > median ? &above
                               : &equal) +=
                trust_at(fields, x + 3 * i, y + 3 * j) / (1 + step * step / 49);
        }
    }
    return equal > 0 && fmax(below, above) <= 0.50001 * (below + equal + above);
}
