// What the command line brings. The input is a list for -l, and each of its first lines is also an
// output template, a shard and a value of every type of option. No path in it is opened.
#include "common/cli/arguments.h"
#include "common/base/image.h"
#include "common/base/path.h"
#include "common/batch/template.h"
#include "common/io/text/path_list.h"
#include "tests/fuzz/fuzz.h"
#include "tools/eval/bounds.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_WORDS = 4 };

typedef union {
    int whole;
    float number;
    size_t bytes;
    PictureSize size;
    const char *text;
} Value;

static const char *const CHOICES[] = {"none", "bad256", "sift", NULL};
static const Option OPTIONS[] = {
    {"int", .type = OPTION_INT, .least = -8, .most = 1024, .zero_word = "auto"},
    {"float", .type = OPTION_FLOAT, .least = 0.5, .most = 1e12},
    {"choice", .type = OPTION_CHOICE, .choices = CHOICES},
    {"text", .type = OPTION_TEXT},
    {"bytes", .type = OPTION_BYTES},
    {"size", .type = OPTION_SIZE},
};

static Error error;

static void read_list(const char *path, Outcome *outcome) {
    PathList list = {0};
    if (outcome_step(outcome, path_list_read(path, &list, &outcome->error))) {
        CHECK(list.count > 0 && !(list.holds_pairs && list.count % 2 == 1),
              "the list has %zu paths", list.count);
        for (size_t i = 0; i < list.count; i++) {
            CHECK(*list.paths[i] && !strpbrk(list.paths[i], "\r\n"), "path %zu is '%s'", i,
                  list.paths[i]);
            // Only a list that comes from stdin may not name it.
            if (strcmp(list.paths[i], "-") == 0) {
                *outcome = (Outcome){.error.text = "stdin is taken"};
                outcome_step(outcome, false);
                break;
            }
            outcome_add(outcome, list.paths[i], strlen(list.paths[i]) + 1);
        }
    }
    path_list_free(&list);
}

static bool is_in_range(const Option *option, const Value *value) {
    switch (option->type) {
    case OPTION_INT:
        return value->whole >= option->least && value->whole <= option->most;
    case OPTION_FLOAT:
        return value->number >= (float)option->least && value->number <= (float)option->most;
    case OPTION_CHOICE:
        return (size_t)value->whole < COUNT_OF(CHOICES) - 1;
    case OPTION_BYTES:
        return value->bytes > 0;
    case OPTION_SIZE:
        return image_check_size(value->size.width, value->size.height, &error);
    default:
        return *value->text != '\0';
    }
}

// What -v prints of a value can be given again, and then prints the same.
static void try_value(const Option *option, const char *text) {
    Value value, again;
    *error.text = '\0';
    if (!option_parse(option, text, &value, &error)) {
        CHECK(*error.text, "%s refuses '%s' with no message", option->name, text);
        return;
    }
    CHECK(is_in_range(option, &value), "%s takes '%s'", option->name, text);
    const Phrase shown = option_text(option, &value);
    CHECK(option_parse(option, shown.text, &again, &error), "%s", error.text);
    CHECK(strcmp(option_text(option, &again).text, shown.text) == 0, "%s changes '%s'",
          option->name, shown.text);
}

static void try_shard(const char *text) {
    Invocation invocation = {.shard_text = text};
    *error.text = '\0';
    CHECK(arguments_parse_shard(&invocation, &error) ? invocation.shard < invocation.shard_count
                                                     : *error.text != '\0',
          "the shard '%s' is out of range, or refused with no message", text);
}

// As cv-eval's --thresholds and then its bounds, which name scores that depend on those.
static void try_scoring(const char *thresholds, const char *bound) {
    Rules rules = {0};
    *error.text = '\0';
    if (!thresholds_parse(thresholds, &rules.thresholds, &error)) {
        CHECK(*error.text, "'%s' is refused with no message", thresholds);
        return;
    }
    CHECK(rules.thresholds.count <= MAX_THRESHOLDS, "%zu thresholds", rules.thresholds.count);
    for (int below = 0; below <= 1; below++) {
        Bounds bounds = {0};
        *error.text = '\0';
        CHECK(bounds_parse(&(Texts){{bound}, 1}, below, &rules, &bounds, &error) || *error.text,
              "'%s' is refused with no message", bound);
        bounds_free(&bounds);
    }
}

static char *expand(const char *pattern, size_t number, const char *path) {
    Buffer name = {0};
    const NameParts parts = {
        .number = number, .input_path = path, .partner_path = path, .axis = 'x'};
    CHECK(template_expand(pattern, &parts, &name, &error), "%s", error.text);
    CHECK(strlen((char *)name.data) + 1 == name.size, "'%s' puts a NUL into a name", pattern);
    return (char *)name.data;
}

static void try_template(const char *pattern, const char *path) {
    TemplateFields kind;
    *error.text = '\0';
    if (!template_inspect(pattern, &kind, &error)) {
        CHECK(*error.text, "'%s' is refused with no message", pattern);
        return;
    }
    char *first = expand(pattern, 1, path), *later = expand(pattern, SIZE_MAX, path);
    CHECK(kind.by_index == (strcmp(first, later) != 0), "'%s' gives %s and %s", pattern, first,
          later);
    Buffer folder = {0};
    CHECK(template_fixed_folder(pattern, &folder, &error), "%s", error.text);
    CHECK(memcmp(folder.data, first, folder.size - 1) == 0, "%s is not in %s", first, folder.data);
    buffer_free(&folder);
    free(first);
    free(later);
}

static void try_path(const char *path) {
    char *file = expand("%f", 0, path), *folder = expand("%p", 0, path);
    CHECK(strcmp(file, strcmp(path, "-") == 0 ? "stdin" : path_file_name(path)) == 0,
          "the name of %s becomes %s", path, file);
    CHECK(*folder && !strchr(folder, '/'), "the folder of %s becomes '%s'", path, folder);
    free(file);
    free(folder);
}

void fuzz_arguments(const uint8_t *data, size_t size) {
    fuzz_parse(read_list, data, size);
    char *const text = memcpy(check_allocate(size + 1, 1), data, size), *rest = text;
    const char *path = "frames/%d.png";
    for (int count = 0; rest && count < MOST_WORDS; count++) {
        const char *word = strsep(&rest, "\n");
        for (size_t i = 0; i < COUNT_OF(OPTIONS); i++)
            try_value(&OPTIONS[i], word);
        try_shard(word);
        try_scoring(path, word);
        try_template(word, path);
        try_path(word);
        path = word;
    }
    free(text);
}
