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

// Whether an error tells of such a failure, on the host or on a GPU.
bool memory_is_the_cause(const Error *error);

static inline size_t memory_in_mebibytes(size_t bytes) {
    return bytes / MEBIBYTE + (bytes % MEBIBYTE != 0);
}

END_C_API
