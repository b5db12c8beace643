// The text of -h, made from the option tables.
#pragma once

#include "common/cli/options.h"

// Prints to stdout. `defaults` are the tool's settings with no option applied.
void help_print(const Command *command, const void *defaults);
