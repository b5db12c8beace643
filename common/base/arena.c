#include "common/base/arena.h"

#if defined(__SANITIZE_ADDRESS__)
#include <sanitizer/asan_interface.h>
enum { GUARD_BYTES = ARENA_ALIGNMENT };
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)0)
enum { GUARD_BYTES = 0 };
#endif

void *arena_take(Arena *arena, size_t count, size_t element_size) {
    const size_t limit = SIZE_MAX / 4;
    const size_t start = arena->used;
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, element_size, &bytes) || bytes > limit || start > limit) {
        arena->used = SIZE_MAX;
        return NULL;
    }
    arena->used += (bytes + GUARD_BYTES + ARENA_ALIGNMENT - 1) / ARENA_ALIGNMENT * ARENA_ALIGNMENT;
    if (!arena->base)
        return NULL;
    ASAN_POISON_MEMORY_REGION(arena->base + start + bytes, arena->used - start - bytes);
    return arena->base + start;
}
