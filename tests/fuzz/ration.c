#include "tests/fuzz/ration.h"

#include "common/base/memory.h"
#include "tests/support/check.h"

#include <errno.h>
#include <string.h>

enum { LARGEST_GRANTED = MEBIBYTE };
enum { ANY_INPUT_MAY_ASK = 24 * MEBIBYTE }; // for the pixels that a BMP's runs may leave out

void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t size);
void *__wrap_malloc(size_t size);
void *__wrap_calloc(size_t count, size_t size);
void *__wrap_realloc(void *memory, size_t size);

// libFuzzer has a thread of its own.
static _Thread_local bool rationed;
static Ration current;
static size_t requests, allowance;

void ration_start(Ration ration) {
    current = ration;
    requests = 0;
    allowance = RATION_PLAIN;
    rationed = true;
}

size_t ration_end(void) {
    rationed = false;
    return requests;
}

void ration_allow(size_t bytes_per_byte) {
    allowance = bytes_per_byte;
}

static bool grants(size_t size) {
    if (!rationed)
        return true;
    CHECK(allowance == RATION_UNBOUNDED ||
              size <= ANY_INPUT_MAY_ASK + allowance * current.input_size,
          "an input of %zu bytes asks for %zu", current.input_size, size);
    if (++requests != current.failing_request && size <= LARGEST_GRANTED)
        return true;
    errno = ENOMEM;
    return false;
}

void *__wrap_malloc(size_t size) {
    void *memory = grants(size) ? __real_malloc(size) : NULL;
    return memory && rationed ? memset(memory, current.filling, size) : memory;
}

void *__wrap_calloc(size_t count, size_t size) {
    return grants(count * size) ? __real_calloc(count, size) : NULL;
}

void *__wrap_realloc(void *memory, size_t size) {
    return grants(size) ? __real_realloc(memory, size) : NULL;
}
