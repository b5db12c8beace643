// --fail-above and --fail-below: bounds on the overall row that set the exit status.
#pragma once

#include "tools/eval/scoreboard.h"

// A zeroed one is empty.
typedef struct {
    Buffer entries;
} Bounds;

// Takes every use of the two options from a command line that options_parse() has accepted, as
// that keeps only the last. `words` is an unshuffled copy of argv. Failing is a usage error.
bool bounds_parse(char *const *words, const Rules *rules, Bounds *bounds, Error *error) MUST_CHECK;
void bounds_free(Bounds *bounds);

// Reports each bound that is broken, and returns the exit status.
int bounds_judge(const Bounds *bounds, const Scoreboard *board);
