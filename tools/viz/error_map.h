// The error of flow or disparity, in classes of fixed colours.
#pragma once

#include "tools/eval/comparison.h"
#include "tools/viz/colour.h"

// Makes `picture` 8-bit RGB of the truth's size. For any thread.
bool error_map_draw(const Comparer *comparer, const Item *item, const Palette *palette,
                    Image *picture, Error *error) MUST_CHECK;
