// The options that mean the same in every tool.
#pragma once

#include "common/cli/options.h"

typedef struct {
    Invocation invocation;
    const char *format, *preset;
    bool help, version;
} SharedSettings;

// Offsets are into SharedSettings.
extern const Option SHARED_OPTIONS[];

bool shared_option_applies(const Option *option, const Command *command);
