// One run of cv-match. Its inputs are tables, so it has the pipeline's steps and not a Tool's.
#pragma once

#include "common/cli/options.h"
#include "kernels/match/match.h"
#include "kernels/model/model.h"

typedef struct {
    MatchParams params; // what a preset sets
    ModelParams model;
    const char *model_output, *image_name;
    bool sequence;
} MatchSettings;

// Checks the usage, does the run, and returns the exit status.
int matching_run(const MatchSettings *settings, const Invocation *invocation);
