#include "kernels/hsflow/robust/robust.h"

#include "kernels/shared/contrast.h"
#include "kernels/shared/flow_median.h"

enum {
    FIRST_COARSE_LEVEL = 2,
    MIN_SEARCHED_SIDE = 8, // on a smaller level, a chance match could send all flow astray
    FARTHEST_NEIGHBOUR = 16,
    MAX_COARSE_PROPAGATIONS = 2, // more would wipe out small objects that the search has found
};

static const float CONTRAST_SIGMA = 1.5f;

// Where a penalty turns from quadratic to linear, or a link across an edge has half its weight.
static const float RESIDUAL_SCALE = 0.3f, FLOW_STEP_SCALE = 0.1f, GREY_STEP_SCALE = 7;
static const float ROBUST_ALPHA_GAIN = 2.5f; // makes up for those weakening most links a little

void robust_lay_out(RobustScheme *scheme, Arena *arena, const Device *device,
                    const FlowLayout *layout, int level_count) {
    const int width = (int)layout->width, height = (int)layout->height;
    const size_t pixels = layout->width * layout->height;
    pyramid_lay_out(&scheme->normalised, arena, width, height, level_count);
    for (int slot = 0; slot < layout->slots; slot++)
        pyramid_lay_out(&scheme->splines[slot], arena, width, height, level_count);
    RobustSystem *system = &scheme->system;
    float **planes[] = {&system->constraints.x, &system->constraints.y, &system->constraints.t,
                        &system->right_links, &system->down_links};
    for (size_t i = 0; i < COUNT_OF(planes); i++)
        *planes[i] = arena_take(arena, pixels, sizeof(float));
    scheme->chosen = arena_take(arena, pixels, sizeof(FlowVector));
    scheme->relaxed = arena_take(arena, pixels, sizeof(FlowVector));
    scheme->scratch = arena_take(arena, device_worker_count(device), RELAX_SCRATCH * sizeof(float));
}

void robust_prepare(const RobustScheme *scheme, Device *device, const HsflowParams *params,
                    int slot, const Pyramid *pyramid) {
    contrast_normalise(device, &(ContrastJob){*pyramid, scheme->normalised,
                                              contrast_filter(CONTRAST_SIGMA, params->noise)});
    hsflow_sharpen(device, &(SharpenJob){scheme->normalised, scheme->splines[slot]});
}

// Takes turns between the level's field and `chosen`, and returns the one that holds the flow.
static FlowVector *choose_vectors(const RobustScheme *scheme, Device *device,
                                  const HsflowLevel *level, SplinePair splines) {
    const HsflowParams *params = level->params;
    const bool searched = params->search > 0 && level->index >= FIRST_COARSE_LEVEL &&
                          min_int(splines.width, splines.height) >= MIN_SEARCHED_SIDE;
    const int rounds = level->index >= FIRST_COARSE_LEVEL
                           ? min_int(params->propagations, MAX_COARSE_PROPAGATIONS)
                           : params->propagations;
    FlowVector *flow = level->flow, *other = scheme->chosen;
    for (int round = searched ? -1 : 0; round < rounds; round++) {
        ChooseJob job = {.splines = splines, .source = flow, .target = other};
        if (round < 0)
            job.radius = params->search;
        else
            job.distance = (int)lrint(pow(FARTHEST_NEIGHBOUR, 1 - (double)round / rounds));
        hsflow_choose(device, &job);
        other = flow;
        flow = job.target;
    }
    return flow;
}

static Penalties penalties_of(float alpha, bool robust) {
    if (!robust)
        return (Penalties){.link = alpha / 4};
    return (Penalties){.link = ROBUST_ALPHA_GAIN * alpha / 4,
                       .per_residual = 1 / RESIDUAL_SCALE,
                       .per_flow_step = 1 / FLOW_STEP_SCALE,
                       .per_grey_step = 1 / GREY_STEP_SCALE};
}

void robust_refine(const RobustScheme *scheme, Device *device, const HsflowLevel *level) {
    const HsflowParams *params = level->params;
    const int width = level->earlier->width, height = level->earlier->height;
    const float *grey = level->earlier->samples;
    const bool robust = level->index < params->robust_levels;
    const SplinePair splines = {scheme->splines[level->from_slot].levels[level->index].samples,
                                scheme->splines[level->to_slot].levels[level->index].samples, width,
                                height};
    FlowVector *flow = choose_vectors(scheme, device, level, splines);
    for (int warp = 0; warp < level->warps; warp++, flow = level->flow) {
        hsflow_weigh(device, &(WeighJob){splines, grey, flow, penalties_of(params->alpha, robust),
                                         scheme->system});
        hsflow_relax(device,
                     &(RelaxJob){.system = scheme->system,
                                 .width = width,
                                 .height = height,
                                 .sweeps = params->iterations,
                                 .source = flow,
                                 .target = scheme->relaxed,
                                 .spare = flow == level->flow ? scheme->chosen : level->flow,
                                 .scratch = scheme->scratch});
        const FlowMedianJob median = {scheme->relaxed, level->flow, width, height};
        if (robust && params->edge_median)
            hsflow_edge_median(device, &(EdgeMedianJob){median, grey});
        else
            flow_median(device, &median);
    }
}
