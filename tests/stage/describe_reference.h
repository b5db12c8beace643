// The descriptors in plain floating point, with none of the stages' rounding.
#pragma once

#include "kernels/features/features_tables.h"

enum { SIFT_LENGTH = 128 };

typedef struct {
    double contrast;                // the patch's, in 8-bit grey levels
    double margins[BOX_TEST_COUNT]; // by how many grey levels each box test holds
    double sift[SIFT_LENGTH];
} PlainDescriptors;

// `pyramid` is in host memory. Only the point's x, y, size, angle and level count.
PlainDescriptors reference_descriptors(const FeaturePyramid *pyramid, const Keypoint *point);
