#include "common/cli/arguments.h"

#include "common/base/hash.h"
#include "common/base/host.h"
#include "common/base/path.h"
#include "common/cli/report.h"

#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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
        if (command_takes_shared_option(command, option))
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
        if (spelling->shared == shared && !option_parse(spelling->option, text, settings, error))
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

static const char *video_hint(const char *word, const Format *formats) {
    return format_names_video(word) && formats_include(formats, FORMAT_Y4M)
               ? "; for a video, pipe -f y4m into ffmpeg -i - FILE"
               : "";
}

bool arguments_format_of_path(const char *path, const Format *formats, Format *format,
                              Error *error) {
    const char *extension = path_extension(path);
    const Format named = format_from_name(extension);
    *format = named == FORMAT_UNKNOWN ? formats[0] : named;
    if (formats_include(formats, *format) && !format_is_never_written(extension))
        return true;
    return error_usage(error, "%s: cannot write .%s; the formats are %s%s", path, extension,
                       phrase_of_formats(formats).text, video_hint(extension, formats));
}

static bool choose_format(const Command *command, Invocation *invocation, Error *error) {
    const char *given = invocation->format_given;
    const char *path = invocation->output && !invocation->benchmark_runs ? invocation->output : "";
    const char *word = given ? given : path_extension(path);
    invocation->format = format_from_name(word);
    invocation->format_word = invocation->format != FORMAT_UNKNOWN ? word : NULL;
    if (!given)
        return arguments_format_of_path(path, command->formats, &invocation->format, error);
    return (formats_include(command->formats, invocation->format) &&
            !format_is_never_written(word)) ||
           error_set(error, "-f/--format: '%s' is not one of %s%s", word,
                     phrase_of_formats(command->formats).text, video_hint(word, command->formats));
}

bool arguments_parse_shard(Invocation *invocation, Error *error) {
    enum { MOST_DIGITS = 7 };
    const char *text = invocation->shard_text;
    if (!text)
        return true;
    const size_t first = strspn(text, "0123456789");
    const size_t second = text[first] == '/' ? strspn(text + first + 1, "0123456789") : 0;
    if (first == 0 || first > MOST_DIGITS || second == 0 || second > MOST_DIGITS ||
        text[first + 1 + second] != '\0')
        return error_set(error, "-s/--shard: '%s' is not K/N, such as 0/8", text);
    invocation->shard = strtoul(text, NULL, 10);
    invocation->shard_count = strtoul(text + first + 1, NULL, 10);
    return invocation->shard < invocation->shard_count ||
           error_set(error, "-s/--shard: in '%s' K is not below N; shards count from 0", text);
}

static bool check_operands(const Command *command, const Invocation *invocation, Error *error) {
    const size_t count = invocation->operand_count;
    if (invocation->list)
        return count == 0 || error_set(error, "give either -l or operands such as %s, not both",
                                       invocation->operands[0]);
    if (count >= command->least_operands &&
        (command->most_operands == 0 || count <= command->most_operands))
        return true;
    return error_set(error, "expected %s but got %zu operand%s (-h shows examples)",
                     command->operands, count, count == 1 ? "" : "s");
}

// A preset counts by its values, so that naming the default changes nothing.
static uint64_t hash_parameters(const Command *command, const void *settings,
                                const Invocation *invocation) {
    uint64_t hash = hash_text(hash_text(0, command->name), CV_TOOLS_VERSION);
    for (const Option *option = SHARED_OPTIONS; option->name; option++)
        if (option->type == OPTION_FLOAT) // the levels of grey; the rest pick items or places
            hash = option_hash(hash, option, invocation);
    for (const Option *option = NULL; (option = command_next_option(command, option));)
        hash = option_hash(hash, option, settings);
    return hash;
}

static void report_settings(const Command *command, const void *settings) {
    Error line = {.text = "parameters:"};
    for (const Option *option = NULL; (option = command_next_option(command, option));) {
        const Phrase value = option_text(option, settings);
        const Error so_far = line;
        if (*value.text)
            error_format(&line, "%s %s=%s", so_far.text, option->name, value.text);
    }
    report_detail("%s", line.text);
}

static int print_information(const Command *command, bool help, const void *settings) {
    if (help)
        command_print_help(command, settings);
    else
        printf("%s (cv-tools) %s\n", command->name, CV_TOOLS_VERSION);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return EXIT_SUCCESS;
    report_error("cannot write to stdout");
    return EXIT_FAILURE;
}

bool arguments_parse(const Command *command, int argc, char **argv, void *settings,
                     Invocation *invocation, int *status) {
    static char *standard_input[] = {"-"};
    Grammar grammar;
    Error error;
    *invocation = (Invocation){.black = NAN, .white = NAN, .operands = argv + 1};
    build_grammar(&grammar, command);
    report_configure(command->name, REPORT_NORMAL);

    // Two passes, so that options override the preset wherever -p stands.
    const bool read =
        read_arguments(&grammar, argc, argv, invocation, NULL, &error) &&
        apply_preset(command, invocation->help ? NULL : invocation->preset, settings, &error);
    if (read && (invocation->help || invocation->version)) {
        *status = print_information(command, invocation->help, settings);
        return false;
    }
    if (!read || !read_arguments(&grammar, argc, argv, settings, invocation, &error) ||
        !choose_format(command, invocation, &error) || !arguments_parse_shard(invocation, &error) ||
        !check_operands(command, invocation, &error)) {
        error.kind = ERROR_USAGE;
        *status = report_failure(&error);
        return false;
    }
    if (invocation->operand_count == 0 && !invocation->list) {
        invocation->operands = standard_input;
        invocation->operand_count = 1;
    }
    if (invocation->threads == 0)
        invocation->threads = (int)host_thread_count();
    invocation->parameters = hash_parameters(command, settings, invocation);
    report_configure(command->name, invocation->verbose ? REPORT_VERBOSE
                                    : invocation->quiet ? REPORT_QUIET
                                                        : REPORT_NORMAL);
    report_settings(command, settings);
    return true;
}
