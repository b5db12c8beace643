#include "kernels/hsflow/textbook/textbook.h"

void textbook_lay_out(TextbookScheme *scheme, Arena *arena, const Device *device,
                      const FlowLayout *layout) {
    const size_t plane = (size_t)hsflow_stride((int)layout->width) * layout->height;
    scheme->constraints.x = arena_take(arena, plane, sizeof(float));
    scheme->constraints.y = arena_take(arena, plane, sizeof(float));
    scheme->constraints.t = arena_take(arena, plane, sizeof(float));
    for (size_t i = 0; i < COUNT_OF(scheme->increments); i++) {
        scheme->increments[i].u = arena_take(arena, plane, sizeof(float));
        scheme->increments[i].v = arena_take(arena, plane, sizeof(float));
    }
    const size_t linearise = hsflow_linearise_scratch((int)layout->width),
                 solve = HSFLOW_SOLVE_SCRATCH;
    scheme->scratch = arena_take(arena, device_worker_count(device),
                                 (linearise > solve ? linearise : solve) * sizeof(float));
}

void textbook_refine(const TextbookScheme *scheme, Device *device, const HsflowLevel *level) {
    const HsflowLineariseJob linearise = {.earlier = level->earlier->samples,
                                          .later = level->later->samples,
                                          .flow = level->flow,
                                          .width = level->earlier->width,
                                          .height = level->earlier->height,
                                          .alpha = level->params->alpha,
                                          .constraints = scheme->constraints,
                                          .scratch = scheme->scratch};
    const HsflowSolveJob solve = {.constraints = scheme->constraints,
                                  .width = linearise.width,
                                  .height = linearise.height,
                                  .iterations = level->params->iterations,
                                  .flow = level->flow,
                                  .increments = {scheme->increments[0], scheme->increments[1]},
                                  .scratch = scheme->scratch};
    for (int warp = 0; warp < level->warps; warp++) {
        hsflow_linearise(device, &linearise);
        hsflow_solve(device, &solve);
    }
}
