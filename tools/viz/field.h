// Flow and disparity in colour. Unknown pixels are black.
#pragma once

#include "tools/viz/colour.h"
#include "tools/viz/scale.h"

// `picture` is 8-bit RGB of the field's size.
void field_draw(const Image *field, Scale scale, const Palette *palette, const Image *picture);
