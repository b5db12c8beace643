// KITTI's way of making a sparse result dense before it is scored.
#pragma once

#include "common/base/image.h"

// Leaves no pixel of flow or disparity unknown. docs/cv-eval.md has the rules.
void fill_holes(const Image *field);
