// A picture's samples, in a type that an output format holds.
#pragma once

#include "common/base/image.h"
#include "common/io/format.h"

// Returns `picture` itself, or its samples in `room`. Values are kept, except that floats from 0 to
// 1 become 0 to 65535, as both ranges end at white. NULL where a value has no place in the format.
const Image *samples_for_format(const Image *picture, Format format, Image *room,
                                Error *error) MUST_CHECK;
