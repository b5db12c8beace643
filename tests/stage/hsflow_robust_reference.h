// The robust scheme's stages as their definitions read, in double precision and host memory.
#pragma once

#include "kernels/hsflow/robust/robust_stages.h"

double reference_sharpened(const PyramidLevel *level, int x, int y);

// Whether `chosen` is a candidate of the pixel that no other beats by more than rounding.
bool reference_accepts_choice(const ChooseJob *job, int x, int y, FlowVector chosen);

void reference_weigh(const WeighJob *job);
void reference_relax(const RelaxJob *job);

// Whether `median` is one of the taps' values of u (0) or v (1), with no more than half the weight
// on either side.
bool reference_accepts_median(const EdgeMedianJob *job, int x, int y, int component, float median);
