#include "common/io/ply.h"

#include <string.h>

enum { POSITION_BYTES = 3 * sizeof(float), COLOUR_BYTES = 3 };

uint8_t *ply_begin(size_t count, bool coloured, const char *comment, Buffer *out, Error *error) {
    if (!buffer_printf(out, error,
                       "ply\nformat binary_little_endian 1.0\ncomment %s\nelement vertex %zu\n"
                       "property float x\nproperty float y\nproperty float z\n%send_header\n",
                       comment, count,
                       coloured ? "property uchar red\nproperty uchar green\nproperty uchar blue\n"
                                : ""))
        return NULL;
    return buffer_extend(out, count * (POSITION_BYTES + (coloured ? COLOUR_BYTES : 0)), error);
}

uint8_t *ply_put(uint8_t *at, const float position[3], const uint8_t *colour) {
    memcpy(at, position, POSITION_BYTES);
    if (!colour)
        return at + POSITION_BYTES;
    memcpy(at + POSITION_BYTES, colour, COLOUR_BYTES);
    return at + POSITION_BYTES + COLOUR_BYTES;
}
