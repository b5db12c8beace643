// A growing array of bytes. A zeroed Buffer is empty; setting `size` to 0 keeps the storage.
#pragma once

#include "common/base/error.h"

BEGIN_C_API

typedef struct {
    uint8_t *data; // aligned for any type
    size_t size;
    size_t capacity;
} Buffer;

// Adds `count` unset bytes and returns the first. Earlier pointers into the buffer go stale.
void *buffer_extend(Buffer *buffer, size_t count, Error *error) MUST_CHECK;

bool buffer_append(Buffer *buffer, const void *bytes, size_t count, Error *error) MUST_CHECK;

// Appends text. A NUL follows it, outside `size`.
bool buffer_printf(Buffer *buffer, Error *error, const char *format, ...) PRINTF_LIKE(3) MUST_CHECK;

// Points to each of `count` strings that lie back to back, with their NULs. Free the array.
char **buffer_index_texts(const Buffer *buffer, size_t count, Error *error) MUST_CHECK;

void buffer_free(Buffer *buffer);

END_C_API
