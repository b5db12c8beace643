// One run of cv-convert.
#pragma once

#include "common/batch/batch.h"
#include "tools/convert/kind.h"

typedef struct {
    Kind kind;
    float fps, bound;
} ConvertSettings;

// Checks the usage, does the run, and returns the exit status.
int conversion_run(Batch *batch, void *settings);
