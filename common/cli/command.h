// A tool's command line: its own options, those that all tools share, and the help made from both.
#pragma once

#include "common/cli/option.h"
#include "common/io/format.h"

typedef struct {
    const char *name; // NULL ends a table; the first preset is the default
    const char *help;
    const void *params; // copied over the start of the settings
} Preset;

// A tool's command line, beyond the options that all tools share.
typedef struct {
    const char *name;
    const char *operands; // such as "LEFT RIGHT"
    const char *summary;  // lines of at most 100 columns
    const char *examples; // one command a line
    const Option *options;
    const Option *more_options; // may be NULL; a second table, into the same settings
    const Preset *presets;      // may be NULL
    size_t params_size;         // bytes that a preset sets
    const Format *formats;      // what -f accepts, the default first; ends with FORMAT_UNKNOWN
    size_t least_operands, most_operands; // most 0: any number
    bool computes; // takes -d, -b and, unless it reads tables, --black and --white
    bool reads_tables;
    bool takes_pairs; // -l may list pairs, which then follow each other among the operands
} Command;

// Walks the tool's tables: `option` is NULL to get the first, and NULL follows the last.
const Option *command_next_option(const Command *command, const Option *option);

// The options that all tools share, and the operands.
typedef struct {
    const char *output;                              // NULL for stdout
    const char *format_given;                        // the word of -f, or NULL
    const char *list, *preset, *device, *shard_text; // likewise
    int threads, benchmark_runs;
    float black, white; // NaN where not given
    bool resume, dry_run, quiet, verbose, help, version;
    char **operands; // just "-" where there are none and no list
    size_t operand_count;

    // What follows from them.
    Format format;
    const char *format_word;   // that asked for it, in -f or as the extension, or NULL
    size_t shard, shard_count; // both 0 without -s
    uint64_t parameters;       // a hash of the tool, its version and all values that shape a result
} Invocation;

// Offsets are into an Invocation.
extern const Option SHARED_OPTIONS[];

bool command_takes_shared_option(const Command *command, const Option *option);

// Prints -h to stdout. `defaults` are the tool's settings with no option applied.
void command_print_help(const Command *command, const void *defaults);

// `formats` ends with FORMAT_UNKNOWN.
bool formats_include(const Format *formats, Format format);
Phrase phrase_of_formats(const Format *formats);
