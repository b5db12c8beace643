// One run of cv-convert.
#pragma once

#include "common/cli/options.h"
#include "tools/convert/kind.h"

typedef struct {
    Kind kind;
    float fps, bound;
} ConvertSettings;

// Checks the usage, does the run, and returns the exit status.
int conversion_run(const ConvertSettings *settings, const Invocation *invocation);
