// Rows of one-byte flags, which vectorised loops write, read back as bits.
#pragma once

#include "common/base/compiler.h"

#include <string.h>

enum { FLAGS_PER_WORD = 64 };

// A bit for each flag. The product moves the low bit of eight bytes into the top byte.
static inline uint64_t pack_flags(const uint8_t *flags) {
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the first flag is the lowest byte");
    uint64_t bits = 0;
    for (int i = 0; i < FLAGS_PER_WORD; i += 8) {
        uint64_t bytes;
        memcpy(&bytes, flags + i, sizeof bytes);
        bits |= (bytes * 0x0102040810204080u >> 56) << i;
    }
    return bits;
}
