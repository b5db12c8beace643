// One pixel's update, and the passes that both back ends cut the sweeps into.
#pragma once

#include "kernels/hsflow/hsflow_halos.h"
#include "kernels/hsflow/robust/robust_stages.h"

// Of a pixel's four neighbours.
typedef struct {
    float left, right, above, below;
} Around;

// What stays the same through the sweeps.
typedef struct {
    HsflowConstraint constraint;
    float per_links, per_stiffness;
} RelaxTerms;

PORTABLE RelaxTerms relax_terms(HsflowConstraint constraint, Around links) {
    const float least = 1e-20f; // for a lone pixel, and those beyond the level
    const float total = greater((links.left + links.right) + (links.above + links.below), least);
    const RelaxTerms terms = {
        constraint, 1 / total,
        1 / (total + (constraint.x * constraint.x + constraint.y * constraint.y))};
    return terms;
}

PORTABLE float linked_sum(Around links, Around values) {
    return (links.left * values.left + links.right * values.right) +
           (links.above * values.above + links.below * values.below);
}

// The paper's step, from the neighbours' mean towards the constraint, carried past its goal.
PORTABLE FlowVector relax_pixel(RelaxTerms terms, Around links, FlowVector own, Around u,
                                Around v) {
    const float overshoot = 1.8f;
    const HsflowConstraint constraint = terms.constraint;
    const float mean_u = linked_sum(links, u) * terms.per_links,
                mean_v = linked_sum(links, v) * terms.per_links;
    const float step =
        (constraint.x * mean_u + constraint.y * mean_v + constraint.t) * terms.per_stiffness;
    const FlowVector goal = {mean_u - constraint.x * step, mean_v - constraint.y * step};
    return flow_blend(own, goal, overshoot);
}

// Each half of a sweep spoils a pixel, so the halo is even and tiles start on even pixels.
typedef struct {
    RobustSystem system;
    HsflowAxis columns, rows;
    int sweeps;
    const FlowVector *source;
    FlowVector *target;
} RelaxPass;

// Pass `index` of `count`, which share the sweeps evenly. The last one writes the job's target.
static inline RelaxPass relax_pass(const RelaxJob *job, HsflowAxis columns, HsflowAxis rows,
                                   int index, int count) {
    FlowVector *fields[] = {job->spare, job->target};
    const RelaxPass pass = {job->system,
                            columns,
                            rows,
                            job->sweeps / count + (index < job->sweeps % count),
                            index == 0 ? job->source : fields[(count - index + 1) % 2],
                            fields[(count - index) % 2]};
    return pass;
}
