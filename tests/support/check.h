// Checks and repeatable random numbers for the C tests. A failed check ends the program.
#pragma once

#include "common/base/error.h"

#define CHECK(condition, ...) ((condition) ? (void)0 : check_fail(__FILE__, __LINE__, __VA_ARGS__))

_Noreturn void check_fail(const char *file, int line, const char *format, ...) PRINTF_LIKE(3);

// Names what is being tried, such as a size and parameters, in any later failure.
void check_context(const char *format, ...) PRINTF_LIKE(1);

// Zeroed memory, or the end of the test.
void *check_allocate(size_t count, size_t element_size);

uint32_t random_bits(void);
int random_int(int least, int most);
float random_float(float least, float most);
