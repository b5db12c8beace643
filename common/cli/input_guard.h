// Keeps outputs from overwriting inputs, however either is spelt or linked.
#pragma once

#include "common/cli/catalogue.h"

// Set the first two members and zero the rest.
typedef struct {
    const Pipeline *pipeline;
    const Catalogue *catalogue; // optional: shows where the files of folder operands lead
    struct FileIdentity *named; // sorted: of what is named or linked to, once needed
    size_t count;
} InputGuard;

// `inputs` are the files of the output's item, and end with NULL. Returns an exit status; the error
// gives the cause alone.
int input_guard_check(InputGuard *guard, const char *output, const char *const *inputs,
                      Error *error);
void input_guard_free(InputGuard *guard);

// Whether two paths lead to one regular file; "-" is stdin.
bool paths_are_same_file(const char *first, const char *second);
