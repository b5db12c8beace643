// One table per tool yields parsing, range checks and the help text.
#pragma once

#include "common/base/error.h"
#include "common/io/format.h"

typedef enum {
    OPTION_SWITCH, // bool; --NAME sets it and --no-NAME clears it
    OPTION_INT,    // int within [least, most]
    OPTION_FLOAT,  // float within [least, most]; a default of NaN means none
    OPTION_CHOICE, // enum or int: the index of one of `choices`
    OPTION_TEXT,   // const char *
    OPTION_TEXTS,  // Texts: every use of the option adds one
    OPTION_BYTES,  // size_t, written like 512M or 2G
    OPTION_SIZE,   // PictureSize, written like 340x256; zero means none
} OptionType;

typedef struct {
    size_t width, height;
} PictureSize;

enum { OPTION_MOST_TEXTS = 32 };

typedef struct {
    const char *each[OPTION_MOST_TEXTS];
    size_t count;
} Texts;

typedef struct {
    const char *name; // long name; NULL ends a table
    char letter;      // short name, or 0
    OptionType type;
    size_t offset;     // of the value in the tool's settings
    const char *value; // what the help calls the value, such as "N"
    const char *help;  // a phrase; the range and the defaults are added
    double least, most;
    const char *const *choices; // ends with NULL
    const char *zero_word;      // for numbers: a word, such as "auto", that stands for 0
} Option;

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
    bool computes;                        // takes -d, -b and, unless it reads tables, --white
    bool reads_tables;
    bool takes_pairs; // -l may list pairs, which then follow each other among the operands
} Command;

// Walks the tool's tables: `option` is NULL to get the first, and NULL follows the last.
const Option *command_next_option(const Command *command, const Option *option);

// Which items to do: -s, -r and --dry-run.
typedef struct {
    size_t shard, shard_count; // both 0 without -s
    bool resume, dry_run;
} Selection;

// The options that all tools share, and the operands.
typedef struct {
    const char *output; // NULL for stdout
    Format format;
    const char *format_word; // that asked for it, in -f or as the extension, or NULL
    const char *device;      // NULL where -d is not given
    int threads;
    int benchmark_runs;
    float white; // 0: found from the samples
    bool quiet, verbose;
    char **operands; // just "-" where there were none
    size_t operand_count;
    const char *list; // -l, whose paths are the operands; or NULL
    bool listed_pairs;
    Selection selection;
} Invocation;

enum { EXIT_USAGE = 2 };

// Applies the preset and then the options to `settings`, which holds the tool's defaults. Returns
// false when the tool should exit with `*status`: after the help, the version or an error.
bool options_parse(const Command *command, int argc, char **argv, void *settings,
                   Invocation *invocation, int *status) MUST_CHECK;

// Picks the format of an output: its extension's, else the first of `formats`. Fails for an
// extension that stands for another format.
bool options_format_of_path(const char *path, const Format *formats, Format *format,
                            Error *error) MUST_CHECK;
