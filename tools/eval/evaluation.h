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
int evaluation_run(const EvalSettings *settings, const Invocation *invocation);

typedef struct {
    const Invocation *invocation;
    Rules rules;
    Comparer comparer;
    Pairs pairs;
    Scoreboard board;
    bool concludes; // the output is one table of all items, so it gets the overall row
} Evaluation;

// Both write the table and return the exit status. `pipeline` has the destination and the side
// inputs, and they close its `opened`, which is the result of a pair in step.
int evaluate_fields(Evaluation *evaluation, const Pipeline *pipeline);
int evaluate_tables(Evaluation *evaluation, const Pipeline *pipeline);
