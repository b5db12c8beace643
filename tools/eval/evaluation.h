// One run of cv-eval.
#pragma once

#include "tools/eval/scoreboard.h"

typedef struct {
    ComparisonSettings comparison;
    Average average;
} EvalParams;

typedef struct {
    EvalParams params; // what a preset sets
    const char *thresholds;
    Texts fail_above, fail_below;
} EvalSettings;

// Checks the usage, does the run, and returns the exit status.
int evaluation_run(Batch *batch, void *settings);
