// --dry-run: a table of the items that would be done, with their inputs and outputs.
#pragma once

#include "common/cli/live_input.h"
#include "common/cli/schedule.h"

// Returns the exit status.
int dry_run_print(Schedule *schedule, LiveInput *live);
