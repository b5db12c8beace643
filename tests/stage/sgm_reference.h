// Semi-global matching as the paper states it: whole volumes, one path at a time.
#pragma once

#include "kernels/sgm/sgm.h"
#include "kernels/shared/frame.h"

typedef struct {
    float *disparity, *confidence;
} ReferenceMaps;

// The frames and the optional masks are in host memory.
ReferenceMaps reference_sgm(const SgmParams *params, const Frame *left, const Frame *right,
                            const uint8_t *mask, const uint8_t *right_mask);

void reference_despeckle(const SgmParams *params, int width, int height, ReferenceMaps maps);
void reference_fill(const SgmParams *params, int width, int height, const uint8_t *mask,
                    float *disparity);
