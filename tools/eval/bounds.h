// --fail-above and --fail-below: bounds on the overall row that set the exit status.
#pragma once

#include "common/cli/command.h"
#include "tools/eval/scoreboard.h"

// A zeroed one is empty.
typedef struct {
    Buffer entries;
} Bounds;

// Adds the bounds of one of the two options. Failing is a usage error.
bool bounds_parse(const Texts *texts, bool below, const Rules *rules, Bounds *bounds,
                  Error *error) MUST_CHECK;
void bounds_free(Bounds *bounds);

// Reports each bound that is broken, and returns the exit status.
int bounds_judge(const Bounds *bounds, const Scoreboard *board);
