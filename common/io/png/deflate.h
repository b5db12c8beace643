// A quick deflate (RFC 1951) for filtered picture rows. It codes single bytes and runs of one byte,
// as other repeats are rare in such rows, with a Huffman code fitted to each block.
#pragma once

#include "common/base/buffer.h"

// The bits that have not filled a byte yet. Start with a zeroed one.
typedef struct {
    uint64_t bits;
    unsigned count;
} DeflateState;

// Appends a block of at least one byte. The last one ends on a whole byte.
bool deflate_block(DeflateState *state, const uint8_t *bytes, size_t count, bool last, Buffer *out,
                   Error *error) MUST_CHECK;
