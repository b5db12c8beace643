// One run of cv-eval.
#pragma once

#include "tools/eval/scoreboard.h"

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
