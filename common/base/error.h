// A function that can fail returns false or NULL and says why in the Error it was given.
#pragma once

#include "common/base/compiler.h"

BEGIN_C_API

enum { ERROR_TEXT_SIZE = 4608 }; // a longest path and its cause

// One line with no full stop, such as "truncated PNG".
typedef struct {
    char text[ERROR_TEXT_SIZE];
} Error;

void error_format(Error *error, const char *format, ...) PRINTF_LIKE(2);

// Sets the text and yields false: `return error_set(error, ...)`. A macro, so that static
// analysis sees the value.
#define error_set(error, ...) (error_format(error, __VA_ARGS__), error_failed())
static inline bool error_failed(void) {
    return false;
}

// Fails, naming the parameter, unless it lies within the bounds as floats hold them.
bool error_check_range(const char *name, float value, double least, double most,
                       Error *error) MUST_CHECK;

// Turns "cause" into "subject: cause".
void error_prefix(Error *error, const char *subject);

// Likewise, and yields false: `return step(error) || error_blame(error, subject)`.
static inline bool error_blame(Error *error, const char *subject) {
    error_prefix(error, subject);
    return false;
}

END_C_API
