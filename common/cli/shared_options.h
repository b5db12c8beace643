// The options that mean the same in every tool.
#pragma once

#include "common/cli/options.h"

typedef struct {
    Invocation invocation;
    const char *format, *preset, *shard;
    bool help, version;
} SharedSettings;

// Offsets are into SharedSettings.
extern const Option SHARED_OPTIONS[];

// Fills the selection from `shard`.
bool shared_options_parse_shard(SharedSettings *shared, Error *error) MUST_CHECK;

bool shared_option_applies(const Option *option, const Command *command);
