#include "common/base/memory.h"

#include "common/base/host.h"

#include <stdlib.h>
#include <string.h>

// Asking the system takes about as long as filling a megabyte.
enum { LEAST_CHECKED = 16 * MEBIBYTE };

bool memory_exhausted(size_t bytes, Error *error) {
    error_format(error, "out of memory (%zu MiB needed)", memory_in_mebibytes(bytes));
    return error_as(error, ERROR_MEMORY);
}

bool memory_check_room(size_t bytes, Error *error) {
    const size_t room = bytes < LEAST_CHECKED ? SIZE_MAX : host_free_memory();
    if (bytes <= room)
        return true;
    error_format(error, "out of memory (%zu MiB needed, %zu free)", memory_in_mebibytes(bytes),
                 room / MEBIBYTE);
    return error_as(error, ERROR_MEMORY);
}

void *memory_allocate(size_t count, size_t element_size, Error *error) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, element_size, &bytes)) {
        memory_exhausted(SIZE_MAX, error);
        return NULL;
    }
    if (!memory_check_room(bytes, error))
        return NULL;
    void *memory = calloc(bytes > 0 ? bytes : 1, 1);
    if (!memory)
        memory_exhausted(bytes, error);
    return memory;
}

char *memory_copy_text(const char *text, Error *error) {
    const size_t size = strlen(text) + 1;
    char *copy = memory_allocate(size, 1, error);
    return copy ? memcpy(copy, text, size) : NULL;
}
