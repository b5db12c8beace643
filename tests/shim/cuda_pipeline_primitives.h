// Asynchronous copies into shared memory. Here they finish at once.
#pragma once

#include <cstring>

inline void __pipeline_memcpy_async(void *to, const void *from, size_t bytes) {
    memcpy(to, from, bytes);
}

inline void __pipeline_commit() {}
inline void __pipeline_wait_prior(size_t) {}
