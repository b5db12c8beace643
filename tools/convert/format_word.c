#include "tools/convert/format_word.h"

#include "common/cli/shared_options.h"

#include <getopt.h>
#include <limits.h>
#include <string.h>

const char *format_word_of_options(int argc, char **argv) {
    static const struct option names[] = {{"format", required_argument, NULL, 'f'}, {0}};
    // Letters that take a value are listed, so that an f within their value is passed.
    char letters[2 * UCHAR_MAX] = "-:t:", *end = strchr(letters, '\0');
    for (const Option *option = SHARED_OPTIONS; option->name; option++) {
        if (option->letter && option->type != OPTION_SWITCH) {
            *end++ = option->letter;
            *end++ = ':';
        }
    }
    const char *word = NULL;
    optind = 0;
    for (int code; (code = getopt_long(argc, argv, letters, names, NULL)) != -1;)
        word = code == 'f' ? optarg : word;
    return word;
}

const char *format_word_of_path(const char *path) {
    const char *dot = path ? strrchr(path, '.') : NULL;
    return dot && format_from_name(dot + 1) != FORMAT_UNKNOWN ? dot + 1 : NULL;
}
