// Keeps outputs from overwriting inputs, however either is spelt or linked.
#pragma once

#include "common/cli/pipeline.h"

// Start with `(InputGuard){.pipeline = pipeline}`.
typedef struct {
    const Pipeline *pipeline;
    struct FileIdentity *named; // sorted: of the operands, the list and side inputs, once needed
    size_t count;
} InputGuard;

// `input_path` is that of the output's item. Returns an exit status; the error gives the cause
// alone.
int input_guard_check(InputGuard *guard, const char *output, const char *input_path, Error *error);
void input_guard_free(InputGuard *guard);

// Whether two paths lead to one regular file; "-" is stdin.
bool paths_are_same_file(const char *first, const char *second);
