#include "tests/support/check.h"

#include "common/base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static char context[512];

void check_fail(const char *file, int line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)fprintf(stderr, "%s:%d: [%s] ", file, line, context);
    (void)vfprintf(stderr, format, arguments);
    (void)fputc('\n', stderr);
    va_end(arguments);
    _Exit(EXIT_FAILURE);
}

void check_context(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
}

void *check_allocate(size_t count, size_t element_size) {
    Error error;
    void *memory = memory_allocate(count, element_size, &error);
    CHECK(memory, "%s", error.text);
    return memory;
}

uint32_t random_bits(void) {
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u; // Knuth's generator
    return (uint32_t)(state >> 32);
}

int random_int(int least, int most) {
    return least + (int)(random_bits() % (uint32_t)(most - least + 1));
}

float random_float(float least, float most) {
    return least + (most - least) * (float)(random_bits() >> 8) / (float)(1 << 24);
}
