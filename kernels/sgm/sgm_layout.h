// The buffers that matching takes on each back end.
#pragma once

#include "kernels/sgm/sgm_stages.h"

BEGIN_C_API

// A GPU's strips share a row with the next; a CPU's are whole bands.
static inline int sgm_strip_advance(int strip_rows, bool on_gpu) {
    return on_gpu ? max_int(1, strip_rows - 1) : strip_rows;
}

static inline int sgm_count_strips(int height, int strip_rows, bool on_gpu) {
    return 1 + divide_up(max_int(0, height - strip_rows), sgm_strip_advance(strip_rows, on_gpu));
}

SgmGpuBuffers sgm_lay_out_gpu(const SgmParams *params, int width, int height, int strip_rows,
                              Arena *arena);
SgmCpuBuffers sgm_lay_out_cpu(const SgmParams *params, int width, int height, int strip_rows,
                              int band_slots, Arena *arena);

// One band's working memory on the CPU.
typedef struct {
    uint8_t *costs;
    char *downward;             // states by row, slope and column
    char *upward;               // by slope and path, for the current row
    char *leftward, *rightward; // by column, for the current row
    uint16_t *vote_costs, *vote_levels;
} SgmBandSlot;

SgmBandSlot sgm_lay_out_slot(const SgmParams *params, const SgmCpuBuffers *cpu, int width,
                             Arena *arena);

END_C_API
