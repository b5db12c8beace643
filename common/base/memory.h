// Host allocation that reports its failure.
#pragma once

#include "common/base/error.h"

BEGIN_C_API

enum { MEBIBYTE = 1 << 20 };

// Zeroed room for `count` elements; release it with free().
void *memory_allocate(size_t count, size_t element_size, Error *error) MUST_CHECK;

char *memory_copy_text(const char *text, Error *error) MUST_CHECK;

// Reports that `bytes` could not be had. Returns false.
bool memory_exhausted(size_t bytes, Error *error);

// Linux grants more memory than it has, and kills the process that fills it. So a large allocation
// first asks whether that many bytes are free.
bool memory_check_room(size_t bytes, Error *error) MUST_CHECK;

static inline size_t memory_in_mebibytes(size_t bytes) {
    return bytes / MEBIBYTE + (bytes % MEBIBYTE != 0);
}

END_C_API
