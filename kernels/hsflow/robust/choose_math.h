// The candidates of a pixel, and what they cost. Of equal costs the first wins.
#pragma once

#include "kernels/hsflow/hsflow.h"
#include "kernels/hsflow/robust/robust_stages.h"

enum {
    CHOOSE_RADIUS = 2,
    CHOOSE_SIDE = 2 * CHOOSE_RADIUS + 1,
    CHOOSE_NEIGHBOURS = 4,
    CHOOSE_MAX_CANDIDATES = (2 * HSFLOW_MAX_SEARCH + 1) * (2 * HSFLOW_MAX_SEARCH + 1),
};

typedef struct {
    int x, y; // from the pixel to the one whose vector it is
    FlowVector change;
} Candidate;

PORTABLE int candidate_count(const ChooseJob *job) {
    const int side = 2 * job->radius + 1;
    return job->radius > 0 ? side * side : 1 + CHOOSE_NEIGHBOURS;
}

PORTABLE Candidate candidate_at(const ChooseJob *job, int index) {
    Candidate candidate = {0, 0, {0, 0}};
    if (job->radius > 0) {
        const int side = 2 * job->radius + 1, row = index / side;
        candidate.change.u = (float)(index - row * side - job->radius);
        candidate.change.v = (float)(row - job->radius);
    } else {
        candidate.x = job->distance * ((index == 1) - (index == 2));
        candidate.y = job->distance * ((index == 3) - (index == 4));
    }
    return candidate;
}

PORTABLE bool is_own(Candidate candidate) {
    return candidate.x == 0 && candidate.y == 0 && candidate.change.u == 0 &&
           candidate.change.v == 0;
}

PORTABLE float change_length(Candidate candidate) {
    return sqrtf(candidate.change.u * candidate.change.u + candidate.change.v * candidate.change.v);
}

// What a pixel costs that leaves the frame: more than a fair match and less than a chance one. A
// long change, or any on a small level, could take all windows out and gets no such benefit.
PORTABLE float candidate_outside_cost(const ChooseJob *job, Candidate candidate) {
    enum { SMALL_SIDE = 16 };
    const bool small = min_int(job->splines.width, job->splines.height) < SMALL_SIDE;
    const float least = 0.6f, per_pixel_changed = small ? 2 : 0.15f;
    return greater(least, per_pixel_changed * change_length(candidate));
}

// A window's head start for the vector that it has, so that noise alone moves nothing.
PORTABLE float candidate_handicap(Candidate candidate) {
    const float for_any = 0.02f, per_pixel_changed = 0.01f;
    const float per_pixel = for_any + per_pixel_changed * change_length(candidate);
    return is_own(candidate) ? 0 : (float)(CHOOSE_SIDE * CHOOSE_SIDE) * per_pixel;
}

PORTABLE FlowVector candidate_vector(const ChooseJob *job, Candidate candidate, int x, int y) {
    const int width = job->splines.width, height = job->splines.height;
    return flow_sum(job->source[clamp_int(y + candidate.y, 0, height - 1) * width +
                                clamp_int(x + candidate.x, 0, width - 1)],
                    candidate.change);
}

// The pixel's own vector is followed exactly, so that a right one never looks poor. For its many
// rivals the nearest pixel will do. `own` should be a constant.
PORTABLE float pixel_cost(const float *later, int width, int height, int x, int y, float earlier,
                          FlowVector flow, float outside, bool own) {
    const float to_x = ((float)x + 0.5f) + flow.u, to_y = ((float)y + 0.5f) + flow.v;
    const float at_x = clamp_float(to_x, 0, (float)width - 0.25f),
                at_y = clamp_float(to_y, 0, (float)height - 0.25f);
    const float found =
        own ? hsflow_warp(later, width, height, x, y, flow) : later[(int)at_y * width + (int)at_x];
    // With a plain choice, gcc would load only where it is inside, and could not vectorise that.
    const float inside = ((at_x == to_x) & (at_y == to_y)) ? 1 : 0;
    return inside * fabsf(found - earlier) + (1 - inside) * outside;
}

// Down first, then across. Neighbouring windows share the pairs.
PORTABLE float window_sum(const float *first, int step) {
    return ((first[0] + first[step]) + (first[2 * step] + first[3 * step])) + first[4 * step];
}
