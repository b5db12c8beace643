#include "common/cli/shared_options.h"

#include <stdlib.h>
#include <string.h>

#define AT(member) offsetof(SharedSettings, member)

const Option SHARED_OPTIONS[] = {
    {"output", 'o', OPTION_TEXT, AT(invocation.output), .value = "PATH",
     .help =
         "where to write instead of stdout; a template gives one file per item: %d or %05d index, "
         "%s input stem, %f its file name, %p its folder's name, %S %F %P the same of a pair's "
         "second input, %a axis of flow as jpg, %k shard, %% a percent sign"},
    {"format", 'f', OPTION_TEXT, AT(format), .value = "FORMAT",
     .help = "output format; by default the extension of -o, else the first listed below"},
    {"list", 'l', OPTION_TEXT, AT(invocation.list), .value = "FILE",
     .help = "take the operands from FILE, or - for stdin: a path on each line, or for tools that "
             "take two, a tab-separated pair"},
    {"shard", 's', OPTION_TEXT, AT(shard), .value = "K/N",
     .help = "do only share K of N of the items, counted from 0"},
    {"resume", 'r', OPTION_SWITCH, AT(invocation.selection.resume),
     .help = "skip items whose outputs exist and are not older than their inputs"},
    {"dry-run", 0, OPTION_SWITCH, AT(invocation.selection.dry_run),
     .help = "list the inputs and outputs of the items to do, and do none"},
    {"preset", 'p', OPTION_TEXT, AT(preset), .value = "NAME",
     .help = "a named set of parameters, which other options override in any order"},
    {"device", 'd', OPTION_TEXT, AT(invocation.device), .value = "DEVICE",
     .help = "auto, cpu, cuda or cuda:N; by default CV_DEVICE, else auto"},
    {"threads", 'j', OPTION_INT, AT(invocation.threads), .value = "N", .least = 1, .most = 1024,
     .help = "CPU threads; by default all that the process may use"},
    {"white", 0, OPTION_FLOAT, AT(invocation.white), .value = "LEVEL", .least = 1e-6, .most = 1e12,
     .help = "the sample value that is white; by default the smallest 2^k - 1 (or 1.0 for "
             "floats) that holds the samples"},
    {"benchmark", 'b', OPTION_INT, AT(invocation.benchmark_runs), .value = "N", .least = 1,
     .most = 1000000, .help = "time the first item N times and print the median on stdout instead"},
    {"quiet", 'q', OPTION_SWITCH, AT(invocation.quiet), .help = "no warnings and no progress"},
    {"verbose", 'v', OPTION_SWITCH, AT(invocation.verbose),
     .help = "print the device, the parameters and the time per stage"},
    {"help", 'h', OPTION_SWITCH, AT(help), .help = "print this help"},
    {"version", 'V', OPTION_SWITCH, AT(version), .help = "print the version"},
    {0},
};

bool shared_options_parse_shard(SharedSettings *shared, Error *error) {
    enum { MOST_DIGITS = 7 };
    const char *text = shared->shard;
    if (!text)
        return true;
    const size_t first = strspn(text, "0123456789");
    const size_t second = text[first] == '/' ? strspn(text + first + 1, "0123456789") : 0;
    if (first == 0 || first > MOST_DIGITS || second == 0 || second > MOST_DIGITS ||
        text[first + 1 + second] != '\0')
        return error_set(error, "-s/--shard: '%s' is not K/N, such as 0/8", text);
    Selection *selection = &shared->invocation.selection;
    selection->shard = strtoul(text, NULL, 10);
    selection->shard_count = strtoul(text + first + 1, NULL, 10);
    return selection->shard < selection->shard_count ||
           error_set(error, "-s/--shard: in '%s' K is not below N; shards count from 0", text);
}

bool shared_option_applies(const Option *option, const Command *command) {
    if (option->offset == AT(preset))
        return command->presets != NULL;
    if (option->offset == AT(invocation.white))
        return command->computes && !command->reads_tables;
    return command->computes || (option->offset != AT(invocation.device) &&
                                 option->offset != AT(invocation.benchmark_runs));
}
