// Farnebäck's stages written plainly, one pixel at a time and in double precision.
#pragma once

#include "kernels/farneback/farneback_stages.h"

// Pixel (x, y) of a width x height level that is `scale` times the frame's size.
float reference_shrink(const Frame *frame, double scale, int width, int height, int x, int y);

// Solves the weighted least-squares problem in full, with no use of its separability.
void reference_expand(const float *image, int width, int height, int radius, double sigma,
                      Expansion expansion);

// For a job in host memory. The window's side is read from it, but not its weights or damping.
void reference_update(const RefineJob *job, bool gaussian, double damping);

// Likewise. Counts the pixels of job->refined that do not come from a candidate with the least
// mismatch, give or take rounding.
size_t reference_count_poor_choices(const RefineJob *job, bool gaussian);
