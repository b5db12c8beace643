// Keeps outputs from overwriting inputs, however either is spelt or linked.
#pragma once

#include "common/cli/pipeline.h"

// Start with `(InputGuard){.pipeline = pipeline}`.
typedef struct {
    const Pipeline *pipeline;
    struct FileIdentity *named; // sorted: of the operands and side inputs, once an output exists
    size_t count;
} InputGuard;

// `input_path` is that of the item being written. Fails for want of memory.
bool input_guard_check(InputGuard *guard, const char *output, const char *input_path,
                       bool *is_input, Error *error) MUST_CHECK;
void input_guard_free(InputGuard *guard);

// Whether two paths lead to one regular file; "-" is stdin.
bool paths_are_same_file(const char *first, const char *second);
