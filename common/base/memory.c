#include "common/base/memory.h"

#include <stdlib.h>
#include <string.h>

bool memory_exhausted(size_t bytes, Error *error) {
    return error_set(error, "out of memory (%zu MiB needed)", memory_in_mebibytes(bytes));
}

bool memory_is_the_cause(const Error *error) {
    return strstr(error->text, "out of memory") || strstr(error->text, "out of GPU memory");
}

void *memory_allocate(size_t count, size_t element_size, Error *error) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, element_size, &bytes)) {
        memory_exhausted(SIZE_MAX, error);
        return NULL;
    }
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
