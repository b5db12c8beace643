#include "common/cli/command.h"

#include <stdio.h>
#include <string.h>

enum { TEXT_COLUMN = 30, LINE_WIDTH = 100, ENTRY_SIZE = 1024 };

#define AT(member) offsetof(Invocation, member)

const Option SHARED_OPTIONS[] = {
    {"output", 'o', OPTION_TEXT, AT(output), .value = "PATH",
     .help =
         "where to write instead of stdout; a template gives one file per item: %d or %05d index, "
         "%s input stem, %f its file name, %p its folder's name, %S %F %P the same of a pair's "
         "second input, %a axis of flow as jpg, %k shard, %% a percent sign"},
    {"format", 'f', OPTION_TEXT, AT(format_given), .value = "FORMAT",
     .help = "output format; by default the extension of -o, else the first listed below"},
    {"list", 'l', OPTION_TEXT, AT(list), .value = "FILE",
     .help = "take the operands from FILE, or - for stdin: a path on each line, or for tools that "
             "take two, a tab-separated pair"},
    {"shard", 's', OPTION_TEXT, AT(shard_text), .value = "K/N",
     .help = "do only share K of N of the items, counted from 0"},
    {"resume", 'r', OPTION_SWITCH, AT(resume),
     .help = "keep a record beside the outputs, and skip those that it shows to be finished"},
    {"dry-run", 0, OPTION_SWITCH, AT(dry_run),
     .help = "list the inputs and outputs of the items to do, and do none"},
    {"preset", 'p', OPTION_TEXT, AT(preset), .value = "NAME",
     .help = "a named set of parameters, which other options override in any order"},
    {"device", 'd', OPTION_TEXT, AT(device), .value = "DEVICE",
     .help = "auto, cpu, cuda or cuda:N; by default CV_DEVICE, else auto"},
    {"threads", 'j', OPTION_INT, AT(threads), .value = "N", .least = 1, .most = 1024,
     .help = "CPU threads; by default all that the process may use"},
    {"black", 0, OPTION_FLOAT, AT(black), .value = "LEVEL", .least = -1e30, .most = 1e30,
     .help = "the sample value that is black; 0 with --white or 8 bits, else the scene's darkest"},
    {"white", 0, OPTION_FLOAT, AT(white), .value = "LEVEL", .least = -1e30, .most = 1e30,
     .help = "the sample value that is white; 255 with 8 bits, else the scene's brightest"},
    {"benchmark", 'b', OPTION_INT, AT(benchmark_runs), .value = "N", .least = 1, .most = 1000000,
     .help = "time the first item N times and print the median on stdout instead"},
    {"quiet", 'q', OPTION_SWITCH, AT(quiet), .help = "no warnings and no progress"},
    {"verbose", 'v', OPTION_SWITCH, AT(verbose),
     .help = "print the device, the parameters and the time per stage"},
    {"help", 'h', OPTION_SWITCH, AT(help), .help = "print this help"},
    {"version", 'V', OPTION_SWITCH, AT(version), .help = "print the version"},
    {0},
};

bool command_takes_shared_option(const Command *command, const Option *option) {
    if (option->offset == AT(preset))
        return command->presets != NULL;
    if (option->offset == AT(black) || option->offset == AT(white))
        return command->computes && !command->reads_tables;
    return command->computes ||
           (option->offset != AT(device) && option->offset != AT(benchmark_runs));
}

const Option *command_next_option(const Command *command, const Option *option) {
    const Option *first_end = command->options;
    while (first_end->name)
        first_end++;
    option = option ? option + 1 : command->options;
    if (option == first_end && command->more_options)
        option = command->more_options;
    return option->name ? option : NULL;
}

bool formats_include(const Format *formats, Format format) {
    while (*formats != FORMAT_UNKNOWN && *formats != format)
        formats++;
    return *formats != FORMAT_UNKNOWN;
}

Phrase phrase_of_formats(const Format *formats) {
    Phrase names = {""};
    for (; *formats != FORMAT_UNKNOWN; formats++) {
        if (*formats == FORMAT_PNM)
            phrase_list(&names, "pgm");
        phrase_list(&names, format_name(*formats));
    }
    return names;
}

static void print_entry(const char *term, const char *text) {
    int column = printf("  %s", term);
    while (*text) {
        const int length = (int)strcspn(text, " ");
        if (column + 1 + length > LINE_WIDTH) {
            putchar('\n');
            column = 0;
        }
        column +=
            printf("%*s%.*s", column < TEXT_COLUMN ? TEXT_COLUMN - column : 1, "", length, text);
        text += length + (text[length] == ' ');
    }
    putchar('\n');
}

static void append(char text[ENTRY_SIZE], const char *label, const char *value) {
    const size_t used = strlen(text);
    if (*value)
        (void)snprintf(text + used, ENTRY_SIZE - used, "%s%s%s%s", used ? "; " : "", label,
                       *label ? " " : "", value);
}

// Adds the default, and the value of each preset that differs. Returns whether any is "on".
static bool append_defaults(char text[ENTRY_SIZE], const Option *option, const Command *command,
                            const void *defaults) {
    const Phrase usual = option_text(option, defaults);
    bool ever_on = strcmp(usual.text, "on") == 0;
    if (option->type != OPTION_SWITCH || ever_on)
        append(text, "default", usual.text);
    if (!command->presets || option->offset >= command->params_size)
        return ever_on;
    for (const Preset *preset = command->presets; preset->name; preset++) {
        const Phrase value = option_text(option, preset->params);
        ever_on |= strcmp(value.text, "on") == 0;
        if (strcmp(value.text, usual.text) != 0)
            append(text, preset->name, value.text);
    }
    return ever_on;
}

// `defaults` is NULL for a shared option, whose help tells them.
static void print_option(const Option *option, const Command *command, const void *defaults) {
    char notes[ENTRY_SIZE] = "", term[ENTRY_SIZE], text[2 * ENTRY_SIZE];
    bool negatable = false;
    if (defaults) {
        append(notes, "", option_range(option).text);
        negatable = append_defaults(notes, option, command, defaults);
    }
    const char letter[] = {'-', option->letter, ',', '\0'};
    (void)snprintf(term, sizeof term, "%3s --%s%s %s", option->letter ? letter : "",
                   negatable ? "[no-]" : "", option->name, option->value ? option->value : "");
    (void)snprintf(text, sizeof text, "%s%s%s%s", option->help, *notes ? " (" : "", notes,
                   *notes ? ")" : "");
    print_entry(term, text);
}

static void print_lines(const char *indent, const char *text) {
    while (*text) {
        const int length = (int)strcspn(text, "\n");
        printf("%s%.*s\n", indent, length, text);
        text += length + (text[length] == '\n');
    }
}

void command_print_help(const Command *command, const void *defaults) {
    printf("Usage: %s [OPTION...] %s\n\n", command->name, command->operands);
    print_lines("", command->summary);

    printf("\nOptions:\n");
    for (const Option *option = NULL; (option = command_next_option(command, option));)
        print_option(option, command, defaults);
    printf("\nOptions of all tools:\n");
    for (const Option *option = SHARED_OPTIONS; option->name; option++)
        if (command_takes_shared_option(command, option))
            print_option(option, command, NULL);

    if (command->presets)
        printf("\nPresets:\n");
    for (const Preset *preset = command->presets; preset && preset->name; preset++)
        print_entry(preset->name, preset->help);
    printf("\nFormats: %s\n\nExamples:\n", phrase_of_formats(command->formats).text);
    print_lines("  ", command->examples);
    printf("\nExit status: 0 all items done, 1 something failed, 2 usage.\n");
}
