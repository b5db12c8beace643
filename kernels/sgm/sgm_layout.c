#include "kernels/sgm/sgm_layout.h"

enum { GPU_LINE_WORDS = 32 }; // of a cache line

// The kernels are compiled for these numbers of levels.
static int gpu_levels(int disparities) {
    static const int compiled[] = {64, 128, 256, 384, 512, SGM_MAX_DISPARITIES};
    const int *levels = compiled;
    while (*levels < disparities)
        levels++;
    return *levels;
}

SgmGpuBuffers sgm_lay_out_gpu(const SgmParams *params, int width, int height, int strip_rows,
                              Arena *arena) {
    SgmGpuBuffers gpu = {.levels = gpu_levels(params->disparities),
                         .wide = 2 * params->p2 > UINT8_MAX};
    // Pixels a margin outside the image can be read, and a segment of a row starts aligned.
    gpu.origin = round_up(width, SGM_GPU_MARGIN) + SGM_GPU_MARGIN - 1;
    gpu.right_stride = round_up(gpu.origin + gpu.levels + 2 * SGM_GPU_MARGIN, GPU_LINE_WORDS);
    const size_t axes = (size_t)axis_count(params),
                 pixels = axes * pixel_index(0, strip_rows, width);
    const size_t pixel_bytes = (size_t)gpu.levels * (gpu.wide ? 2 : 1);
    const int strips = sgm_count_strips(height, strip_rows, true);
    gpu.row_bytes = (size_t)width * pixel_bytes;
    gpu.seam_bytes = (axes - 1) * gpu.row_bytes;
    gpu.right_census =
        arena_take(arena, pixel_index(0, strip_rows, gpu.right_stride), sizeof(uint32_t));
    gpu.pixels = arena_take(arena, pixels, 2 * sizeof(uint32_t));
    gpu.volumes = arena_take(arena, pixels + SGM_GPU_MARGIN, pixel_bytes); // loads run ahead
    gpu.seams = arena_take(arena, strips > 1 ? (size_t)strips : 0, gpu.seam_bytes);
    return gpu;
}

SgmBandSlot sgm_lay_out_slot(const SgmParams *params, const SgmCpuBuffers *cpu, int width,
                             Arena *arena) {
    const size_t pixels = pixel_index(0, SGM_CPU_BAND_ROWS, width);
    const size_t slopes = (size_t)axis_count(params) - 1;
    SgmBandSlot slot;
    slot.costs = arena_take(arena, pixels, (size_t)cpu->levels);
    slot.downward = arena_take(arena, slopes * pixels, cpu->state_size);
    slot.upward =
        arena_take(arena, slopes * (size_t)(width + 2 * SGM_CPU_BAND_ROWS), cpu->state_size);
    slot.leftward = arena_take(arena, (size_t)width, cpu->state_size);
    slot.rightward = arena_take(arena, (size_t)width, cpu->state_size);
    slot.vote_costs = arena_take(arena, (size_t)cpu->right_stride, sizeof(uint16_t));
    slot.vote_levels = arena_take(arena, (size_t)cpu->right_stride, sizeof(uint16_t));
    return slot;
}

SgmCpuBuffers sgm_lay_out_cpu(const SgmParams *params, int width, int height, int strip_rows,
                              int band_slots, Arena *arena) {
    SgmCpuBuffers cpu = {
        .levels = round_up(params->disparities, SGM_CPU_VECTOR),
        .wide = CENSUS_MAX_BITS + params->p1 + params->p2 >= UINT8_MAX,
        .origin = width - 1,
        .planes = divide_up(census_bits(params->census), 4),
        .strip_bands = divide_up(strip_rows, SGM_CPU_BAND_ROWS),
        .band_slots = band_slots,
    };
    cpu.right_stride = width + cpu.levels;
    cpu.state_size = (size_t)cpu.levels * (cpu.wide ? 2 : 1);
    cpu.right_census =
        arena_take(arena, pixel_index(0, height, cpu.right_stride), (size_t)cpu.planes);
    cpu.left_census = arena_take(arena, pixel_index(0, height, width), sizeof(uint32_t));
    cpu.guide = arena_take(arena, pixel_index(0, height, width), sizeof(uint16_t));
    const int seams = cpu.strip_bands - 1 + sgm_count_strips(height, strip_rows, false) - 1;
    const size_t states = 2 * (size_t)(axis_count(params) - 1) * pixel_index(0, seams, width);
    cpu.checkpoints = arena_take(arena, states, cpu.state_size);

    Arena slot = {0};
    sgm_lay_out_slot(params, &cpu, width, &slot);
    cpu.slot_size = slot.used;
    cpu.slots = arena_take(arena, (size_t)band_slots, cpu.slot_size);
    return cpu;
}
