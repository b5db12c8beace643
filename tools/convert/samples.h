// A picture's samples, in a type that an output format holds.
#pragma once

#include "common/io/decode.h"

// Encodes what decode_stored() gave. Values are kept, except that floats from 0 to 1 become 0 to
// 65535, as both ranges end at white. Fails where something has no place in the format. `fps` and
// `header` are for Y4M.
bool samples_encode(const Raster *raster, const uint8_t *bytes, Format format, double fps,
                    Buffer *header, Buffer *out, Error *error) MUST_CHECK;
