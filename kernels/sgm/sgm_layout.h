// The buffers that matching a strip of `rows` takes on each back end.
#pragma once

#include "kernels/sgm/sgm_stages.h"

BEGIN_C_API

SgmGpuBuffers sgm_lay_out_gpu(const SgmParams *params, int width, int rows, Arena *arena);
SgmCpuBuffers sgm_lay_out_cpu(const SgmParams *params, int width, int rows, int band_slots,
                              Arena *arena);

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
