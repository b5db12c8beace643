// Farnebäck's stages written plainly, one pixel at a time and in double precision.
#pragma once

#include "kernels/farneback/farneback_math.h"

// Pixel (x, y) of a width x height level that is `scale` times the frame's size.
float reference_shrink(const Frame *frame, double scale, int width, int height, int x, int y);

// Solves the weighted least-squares problem in full, with no use of its separability.
void reference_expand(const float *image, int width, int height, int radius, double sigma,
                      Expansion expansion);

void reference_update(Expansion from, Expansion to, const FlowVector *flow, int width, int height,
                      int window, bool gaussian, FlowVector *updated);
