// Reads a command line by the tool's option tables. Failing is a usage error.
#pragma once

#include "common/cli/command.h"

// Applies the preset and then the options to `settings`, which holds the tool's defaults. Returns
// false when the tool should exit with `*status`: after the help, the version or an error.
bool arguments_parse(const Command *command, int argc, char **argv, void *settings,
                     Invocation *invocation, int *status) MUST_CHECK;

// Fills `shard` and `shard_count` from `shard_text`.
bool arguments_parse_shard(Invocation *invocation, Error *error) MUST_CHECK;

// Picks the format of an output: its extension's, else the first of `formats`. Fails for an
// extension that stands for another format.
bool arguments_format_of_path(const char *path, const Format *formats, Format *format,
                              Error *error) MUST_CHECK;
