#include "common/cli/options.h"

#include "common/base/host.h"
#include "common/cli/help.h"
#include "common/cli/input_guard.h"
#include "common/cli/input_list.h"
#include "common/cli/option_value.h"
#include "common/cli/output_file.h"
#include "common/cli/report.h"
#include "common/cli/shared_options.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_SPELLINGS = 96, NAME_SIZE = 48, FIRST_LONG_CODE = 256, OPERAND_CODE = 1 };

// One way to write an option: --NAME and its letter, or --no-NAME.
typedef struct {
    const Option *option;
    bool shared, negated;
    char name[NAME_SIZE];
} Spelling;

typedef struct {
    Spelling spellings[MAX_SPELLINGS];
    struct option long_options[MAX_SPELLINGS + 1];
    char letters[2 * MAX_SPELLINGS + 3];
    size_t count;
} Grammar;

const Option *command_next_option(const Command *command, const Option *option) {
    const Option *first_end = command->options;
    while (first_end->name)
        first_end++;
    option = option ? option + 1 : command->options;
    if (option == first_end && command->more_options)
        option = command->more_options;
    return option->name ? option : NULL;
}

static void add_spelling(Grammar *grammar, const Option *option, bool shared, bool negated) {
    if (grammar->count == MAX_SPELLINGS)
        abort(); // a tool's table has outgrown this file
    Spelling *spelling = &grammar->spellings[grammar->count];
    *spelling = (Spelling){.option = option, .shared = shared, .negated = negated};
    (void)snprintf(spelling->name, NAME_SIZE, "%s%s", negated ? "no-" : "", option->name);
    const bool takes_value = option->type != OPTION_SWITCH;
    const bool has_letter = option->letter && !negated;
    grammar->long_options[grammar->count] =
        (struct option){spelling->name, takes_value ? required_argument : no_argument, NULL,
                        has_letter ? option->letter : FIRST_LONG_CODE + (int)grammar->count};
    grammar->count++;
    if (has_letter) {
        char *end = strchr(grammar->letters, '\0');
        end[0] = option->letter;
        end[1] = takes_value ? ':' : '\0';
    }
}

static void build_grammar(Grammar *grammar, const Command *command) {
    // "-" hands over operands in order, whatever POSIXLY_CORRECT says; ":" leaves errors to us.
    *grammar = (Grammar){.letters = "-:"};
    for (const Option *option = SHARED_OPTIONS; option->name; option++)
        if (shared_option_applies(option, command))
            add_spelling(grammar, option, true, false);
    for (const Option *option = NULL; (option = command_next_option(command, option));) {
        add_spelling(grammar, option, false, false);
        if (option->type == OPTION_SWITCH)
            add_spelling(grammar, option, false, true);
    }
}

static const Spelling *find_spelling(const Grammar *grammar, int code) {
    for (size_t i = 0; i < grammar->count; i++)
        if (grammar->long_options[i].val == code)
            return &grammar->spellings[i];
    return NULL;
}

static bool blame(const Spelling *spelling, Error *error) {
    char subject[NAME_SIZE + 8];
    if (spelling->option->letter)
        (void)snprintf(subject, sizeof subject, "-%c/--%s", spelling->option->letter,
                       spelling->name);
    else
        (void)snprintf(subject, sizeof subject, "--%s", spelling->name);
    error_prefix(error, subject);
    return false;
}

static bool explain_refusal(const Grammar *grammar, int code, const char *word, Error *error) {
    const Spelling *spelling = find_spelling(grammar, optopt);
    if (spelling) {
        error_format(error, "%s", code == ':' ? "needs a value" : "takes no value");
        return blame(spelling, error);
    }
    if (optopt != 0)
        return error_set(error, "unknown option -%c (-h lists the options)", optopt);
    return error_set(error, "unknown or ambiguous option %s (-h lists the options)", word);
}

// Stores either the shared options or the tool's own. With `operands` set, it also moves the
// operands to the front of argv.
static bool read_arguments(const Grammar *grammar, int argc, char **argv, void *settings,
                           Invocation *operands, Error *error) {
    const bool shared = operands == NULL;
    optind = 0;
    for (int code;
         (code = getopt_long(argc, argv, grammar->letters, grammar->long_options, NULL)) != -1;) {
        if (code == OPERAND_CODE) {
            if (operands)
                operands->operands[operands->operand_count++] = optarg;
            continue;
        }
        const Spelling *spelling = find_spelling(grammar, code);
        if (!spelling)
            return explain_refusal(grammar, code, argv[optind - 1], error);
        const char *text = spelling->negated ? NULL : optarg ? optarg : "";
        if (spelling->shared == shared &&
            !option_value_parse(spelling->option, text, settings, error))
            return blame(spelling, error);
    }
    while (operands && optind < argc)
        operands->operands[operands->operand_count++] = argv[optind++];
    return true;
}

static bool apply_preset(const Command *command, const char *name, void *settings, Error *error) {
    Phrase names = {""};
    for (const Preset *preset = command->presets; preset && preset->name; preset++) {
        if (!name || strcmp(name, preset->name) == 0) {
            memcpy(settings, preset->params, command->params_size);
            return true;
        }
        phrase_list(&names, preset->name);
    }
    return !name || error_set(error, "-p/--preset: '%s' is not one of %s", name, names.text);
}

static bool offers(const Format *formats, Format format) {
    while (*formats != FORMAT_UNKNOWN && *formats != format)
        formats++;
    return *formats != FORMAT_UNKNOWN;
}

// Extensions that promise a format that nothing here writes.
static const char *const VIDEO_WORDS[] = {"mp4", "mov", "mkv", "avi", "webm", "gif", NULL};
static const char *const FOREIGN_WORDS[] = {"pbm", "webp", "exr", "npz", NULL};

static bool is_among(const char *word, const char *const *words) {
    while (*words && strcasecmp(word, *words) != 0)
        words++;
    return *words != NULL;
}

static bool is_never_written(const char *word) {
    return is_among(word, VIDEO_WORDS) || is_among(word, FOREIGN_WORDS);
}

static const char *video_hint(const char *word, const Format *formats) {
    return is_among(word, VIDEO_WORDS) && offers(formats, FORMAT_Y4M)
               ? "; for a video, pipe -f y4m into ffmpeg -i - FILE"
               : "";
}

static const char *extension_of(const char *path) {
    const char *dot = path ? strrchr(path, '.') : NULL;
    return dot && !strchr(dot, '/') ? dot + 1 : "";
}

bool options_format_of_path(const char *path, const Format *formats, Format *format, Error *error) {
    const char *extension = extension_of(path);
    const Format named = format_from_name(extension);
    *format = named == FORMAT_UNKNOWN ? formats[0] : named;
    if (offers(formats, *format) && !is_never_written(extension))
        return true;
    return error_set(error, "%s: cannot write .%s; the formats are %s%s", path, extension,
                     phrase_of_formats(formats).text, video_hint(extension, formats));
}

static bool choose_format(const Command *command, SharedSettings *shared, Error *error) {
    Invocation *invocation = &shared->invocation;
    const char *word = shared->format ? shared->format : extension_of(invocation->output);
    invocation->format_word = format_from_name(word) != FORMAT_UNKNOWN ? word : NULL;
    if (!shared->format)
        return options_format_of_path(invocation->benchmark_runs > 0 ? NULL : invocation->output,
                                      command->formats, &invocation->format, error);
    invocation->format = format_from_name(shared->format);
    return (offers(command->formats, invocation->format) && !is_never_written(word)) ||
           error_set(error, "-f/--format: '%s' is not one of %s%s", word,
                     phrase_of_formats(command->formats).text, video_hint(word, command->formats));
}

static bool check_operands(const Command *command, size_t count, Error *error) {
    if (count >= command->least_operands &&
        (command->most_operands == 0 || count <= command->most_operands))
        return true;
    return error_set(error, "expected %s but got %zu operand%s (-h shows examples)",
                     command->operands, count, count == 1 ? "" : "s");
}

// Returns an exit status.
static int take_list(const Command *command, Invocation *invocation, Error *error) {
    static InputList list; // lasts as long as argv
    if (invocation->operand_count > 0) {
        error_format(error, "give either -l or operands such as %s, not both",
                     invocation->operands[0]);
        return EXIT_USAGE;
    }
    if (invocation->output && !output_is_stream(invocation->output) &&
        paths_are_same_file(invocation->list, invocation->output)) {
        error_format(error, "%s: this output would overwrite an input", invocation->output);
        return EXIT_USAGE;
    }
    if (!input_list_read(invocation->list, &list, error))
        return EXIT_FAILURE;
    invocation->operands = list.paths;
    invocation->operand_count = list.path_count;
    invocation->listed_pairs = list.holds_pairs;
    if (!list.holds_pairs || command->takes_pairs)
        return EXIT_SUCCESS;
    error_format(error, "%s: lists pairs, where %s takes one path on each line",
                 source_name(invocation->list), command->name);
    return EXIT_USAGE;
}

static void report_settings(const Command *command, const void *settings) {
    Error line = {"parameters:"};
    for (const Option *option = NULL; (option = command_next_option(command, option));) {
        const Phrase value = option_value_text(option, settings);
        const Error so_far = line;
        if (*value.text)
            error_format(&line, "%s %s=%s", so_far.text, option->name, value.text);
    }
    report_detail("%s", line.text);
}

static int print_information(const Command *command, bool help, const void *settings) {
    if (help)
        help_print(command, settings);
    else
        printf("%s (cv-tools) %s\n", command->name, CV_TOOLS_VERSION);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return EXIT_SUCCESS;
    report_error("cannot write to stdout");
    return EXIT_FAILURE;
}

bool options_parse(const Command *command, int argc, char **argv, void *settings,
                   Invocation *invocation, int *status) {
    Grammar grammar;
    Error error;
    SharedSettings shared = {.invocation.operands = argv + 1};
    build_grammar(&grammar, command);
    report_configure(command->name, REPORT_NORMAL);

    // Two passes, so that options override the preset wherever -p stands.
    bool ok = read_arguments(&grammar, argc, argv, &shared, NULL, &error) &&
              apply_preset(command, shared.help ? NULL : shared.preset, settings, &error);
    if (ok && (shared.help || shared.version)) {
        *status = print_information(command, shared.help, settings);
        return false;
    }
    ok = ok && read_arguments(&grammar, argc, argv, settings, &shared.invocation, &error) &&
         choose_format(command, &shared, &error) && shared_options_parse_shard(&shared, &error) &&
         (shared.invocation.list ||
          check_operands(command, shared.invocation.operand_count, &error));
    const int outcome = !ok                      ? EXIT_USAGE
                        : shared.invocation.list ? take_list(command, &shared.invocation, &error)
                                                 : EXIT_SUCCESS;
    if (outcome != EXIT_SUCCESS) {
        report_error("%s", error.text);
        *status = outcome;
        return false;
    }

    *invocation = shared.invocation;
    if (invocation->operand_count == 0) {
        static char *standard_input[] = {"-"};
        invocation->operands = standard_input;
        invocation->operand_count = 1;
    }
    if (invocation->threads == 0)
        invocation->threads = (int)host_thread_count();
    report_configure(command->name, invocation->verbose ? REPORT_VERBOSE
                                    : invocation->quiet ? REPORT_QUIET
                                                        : REPORT_NORMAL);
    report_settings(command, settings);
    return true;
}
