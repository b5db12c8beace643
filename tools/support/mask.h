// The picture of -m.
#pragma once

#include "common/base/image.h"

// Reads any picture as 8 bits: 0 where all its channels are zero, else 1. The error names the file.
bool mask_read(const char *path, Image *mask, Error *error) MUST_CHECK;

// image_find_white() of the pixels that the mask keeps, for a deep grey picture of its size.
float mask_find_white(const Image *mask, const Image *picture);
