// -r: whether outputs exist and are no older than their inputs.
#pragma once

#include "common/base/compiler.h"

#include <time.h>

// A zeroed one has seen no file.
typedef struct {
    struct timespec newest_input, oldest_output;
    bool has_output;
    bool missing; // some file is
} Ages;

// A pipe has no age.
void ages_add_input(Ages *ages, const char *path);
void ages_add_output(Ages *ages, const char *path);

bool ages_are_current(const Ages *ages);
