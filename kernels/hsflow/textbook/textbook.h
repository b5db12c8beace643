// The textbook scheme: brightness in 0..1, bilinear warps, and Jacobi iterations on an increment
// that alone is kept smooth. The back ends differ by rounding alone.
#pragma once

#include "kernels/hsflow/hsflow_level.h"
#include "kernels/hsflow/textbook/textbook_stages.h"

typedef struct {
    HsflowConstraints constraints;
    HsflowIncrement increments[2];
    float *scratch;
} TextbookScheme;

void textbook_lay_out(TextbookScheme *scheme, Arena *arena, const Device *device,
                      const FlowLayout *layout);
void textbook_refine(const TextbookScheme *scheme, Device *device, const HsflowLevel *level);
