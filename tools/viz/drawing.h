// One run of cv-viz: tells from the operands what is to be drawn.
#pragma once

#include "tools/eval/comparison.h"

typedef struct {
    ComparisonSettings comparison;
    bool error;
    const char *most, *least; // the words of --max and --min
    int tail;
    float fps;
} VizSettings;

// Checks the usage, does the run, and returns the exit status.
int drawing_run(Batch *batch, void *settings);
