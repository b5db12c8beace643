// The picture of -m.
#pragma once

#include "common/base/image.h"

// Reads any picture as 8 bits: 0 where all its channels are zero, else 1. The error names the file.
bool mask_read(const char *path, Image *mask, Error *error) MUST_CHECK;
