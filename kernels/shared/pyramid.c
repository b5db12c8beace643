#include "kernels/shared/pyramid.h"

#include "kernels/shared/pyramid_stages.h"

int pyramid_count_levels(int width, int height, int least_side, int most) {
    int count = 1;
    for (int side = pyramid_half_side(min_int(width, height));
         side >= least_side && count < min_int(most, PYRAMID_MAX_LEVELS);
         side = pyramid_half_side(side))
        count++;
    return count;
}

void pyramid_lay_out(Pyramid *pyramid, Arena *arena, int width, int height, int level_count) {
    pyramid->level_count = level_count;
    for (int k = 0; k < level_count; k++) {
        float *samples = arena_take(arena, pixel_index(0, height, width), sizeof *samples);
        pyramid->levels[k] = (PyramidLevel){samples, width, height};
        width = pyramid_half_side(width);
        height = pyramid_half_side(height);
    }
}

void pyramid_build(Device *device, const Pyramid *pyramid, const Frame *frame) {
    const PyramidLevel *levels = pyramid->levels;
    pyramid_halve(device, &(PyramidJob){
                              .source = *frame,
                              .copy = levels[0].samples,
                              .half = pyramid->level_count > 1 ? levels[1].samples : NULL,
                          });
    for (int k = 1; k + 1 < pyramid->level_count; k++) {
        const Frame source = {levels[k].samples, levels[k].width, levels[k].height, true};
        pyramid_halve(device, &(PyramidJob){.source = source, .half = levels[k + 1].samples});
    }
}
