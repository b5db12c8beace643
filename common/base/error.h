// A function that can fail returns false or NULL and says why in the Error it was given.
#pragma once

#include "common/base/compiler.h"

BEGIN_C_API

enum { ERROR_TEXT_SIZE = 4608 }; // a longest path and its cause

// What a caller may act on. The text is for people, and holds file names that say anything.
typedef enum {
    ERROR_FAILURE,
    ERROR_USAGE,  // the command line is wrong
    ERROR_MEMORY, // of the host or of a GPU
    ERROR_FATAL,  // all later items of a batch would fail too
} ErrorKind;

typedef struct {
    char text[ERROR_TEXT_SIZE]; // one line with no full stop, such as "truncated PNG"
    ErrorKind kind;
} Error;

// Sets the text of an ERROR_FAILURE.
void error_format(Error *error, const char *format, ...) PRINTF_LIKE(2);

// Sets the text and yields false: `return error_set(error, ...)`. A macro, so that static
// analysis sees the value.
#define error_set(error, ...) (error_format(error, __VA_ARGS__), error_failed())
static inline bool error_failed(void) {
    return false;
}

// Gives a plain failure its kind, and yields false: `check(error) || error_as(error, ERROR_USAGE)`.
static inline bool error_as(Error *error, ErrorKind kind) {
    if (error->kind == ERROR_FAILURE)
        error->kind = kind;
    return false;
}

#define error_usage(error, ...) (error_format(error, __VA_ARGS__), error_as(error, ERROR_USAGE))

// Fails, naming the parameter, unless it lies within the bounds as floats hold them.
bool error_check_range(const char *name, float value, double least, double most,
                       Error *error) MUST_CHECK;

// Turns "cause" into "subject: cause", of the same kind.
void error_prefix(Error *error, const char *subject);

// Likewise, and yields false: `return step(error) || error_blame(error, subject)`.
static inline bool error_blame(Error *error, const char *subject) {
    error_prefix(error, subject);
    return false;
}

// Passes on an error that was kept, and yields false.
static inline bool error_repeat(Error *error, const Error *kept) {
    *error = *kept;
    return false;
}

// Tells why the last system call failed, after `action` unless that is NULL, and yields false.
bool error_of_system(Error *error, const char *action);

END_C_API
