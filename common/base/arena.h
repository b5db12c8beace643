// Carves one allocation into arrays. A layout function runs twice: on a zeroed Arena, which only
// measures, and then on one whose `base` has that much room.
#pragma once

#include "common/base/compiler.h"

BEGIN_C_API

enum { ARENA_ALIGNMENT = 256 };

typedef struct {
    char *base;
    size_t used; // SIZE_MAX once the total has overflowed
} Arena;

// Unset room for `count` elements, aligned to ARENA_ALIGNMENT; NULL while measuring.
// Under AddressSanitizer a poisoned gap follows it.
void *arena_take(Arena *arena, size_t count, size_t element_size);

END_C_API
