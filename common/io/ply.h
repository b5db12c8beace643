// Point clouds as binary PLY.
#pragma once

#include "common/base/buffer.h"

// Appends the header and returns the room for exactly `count` vertices, to fill with ply_put().
uint8_t *ply_begin(size_t count, bool coloured, const char *comment, Buffer *out,
                   Error *error) MUST_CHECK;

// `colour` is RGB, or NULL in a cloud without. Returns where the next vertex goes.
uint8_t *ply_put(uint8_t *at, const float position[3], const uint8_t *colour);
