#include "kernels/shared/frame_fill.h"

void fill_pyramid_lay_out(FillPyramid *pyramid, Arena *arena, int width, int height) {
    pyramid->level_count = 0;
    do {
        width = divide_up(width, 2);
        height = divide_up(height, 2);
        pyramid->levels[pyramid->level_count++] = (FillLevel){
            arena_take(arena, pixel_index(0, height, width), sizeof(FillCell)), width, height};
    } while (width > 1 || height > 1);
}
