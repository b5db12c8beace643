#include "common/cli/help.h"

#include "common/cli/option_value.h"
#include "common/cli/shared_options.h"

#include <stdio.h>
#include <string.h>

enum { TEXT_COLUMN = 30, LINE_WIDTH = 100, ENTRY_SIZE = 1024 };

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
    const Phrase usual = option_value_text(option, defaults);
    bool ever_on = strcmp(usual.text, "on") == 0;
    if (option->type != OPTION_SWITCH || ever_on)
        append(text, "default", usual.text);
    if (!command->presets || option->offset >= command->params_size)
        return ever_on;
    for (const Preset *preset = command->presets; preset->name; preset++) {
        const Phrase value = option_value_text(option, preset->params);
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
        append(notes, "", option_value_range(option).text);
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

void help_print(const Command *command, const void *defaults) {
    printf("Usage: %s [OPTION...] %s\n\n", command->name, command->operands);
    print_lines("", command->summary);

    printf("\nOptions:\n");
    for (const Option *option = NULL; (option = command_next_option(command, option));)
        print_option(option, command, defaults);
    printf("\nOptions of all tools:\n");
    for (const Option *option = SHARED_OPTIONS; option->name; option++)
        if (shared_option_applies(option, command))
            print_option(option, command, NULL);

    if (command->presets)
        printf("\nPresets:\n");
    for (const Preset *preset = command->presets; preset && preset->name; preset++)
        print_entry(preset->name, preset->help);
    printf("\nFormats: %s\n\nExamples:\n", phrase_of_formats(command->formats).text);
    print_lines("  ", command->examples);
    printf("\nExit status: 0 all items done, 1 something failed, 2 usage.\n");
}
