#include "tools/eval/bounds.h"

#include "common/base/memory.h"
#include "common/base/text.h"
#include "common/cli/report.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *const OPTION_NAMES[] = {"--fail-above", "--fail-below"};

typedef struct {
    Column column;
    double value;
} Bound;

// Papers write Fl-all where the column is fl_all.
static bool names_column(const char *word, const char *name) {
    while (*name && (*word == '-' ? '_' : tolower((unsigned char)*word)) == *name)
        word++, name++;
    return !*word && !*name;
}

static const Column *find_column(const Scoreboard *board, const char *word) {
    for (size_t i = 0; i < board->column_count; i++)
        if (names_column(word, board->columns[i].name))
            return &board->columns[i];
    return NULL;
}

// The kind of the results is not known yet, but a misspelt name should not wait for the run's end.
static bool find_in_any_kind(const Rules *rules, const char *word, Column *column, Error *error) {
    for (Kind kind = 0; kind < KIND_COUNT; kind++) {
        Scoreboard board;
        scoreboard_start(&board, kind, rules);
        const Column *found = find_column(&board, word);
        if (found) {
            *column = *found;
            return true;
        }
    }
    return error_set(error, "no score is called '%s' (-h lists them, and --thresholds sets N)",
                     word);
}

static bool add_bound(char *text, bool below, const Rules *rules, Bounds *bounds, Error *error) {
    Bound bound;
    char *equals = strchr(text, '=');
    if (!equals || !text_parse_number(text_trim(equals + 1), &bound.value))
        return error_set(error, "'%s' is not a score and a number, such as epe=0.5", text);
    *equals = '\0';
    if (!find_in_any_kind(rules, text_trim(text), &bound.column, error))
        return false;
    if (column_wants_more(&bound.column) != below)
        return error_set(error, "%s %s is better, so it takes %s", below ? "less" : "more",
                         bound.column.name, OPTION_NAMES[!below]);
    return buffer_append(&bounds->entries, &bound, sizeof bound, error);
}

static bool add_bounds(const char *text, bool below, const Rules *rules, Bounds *bounds,
                       Error *error) {
    char *copy = memory_copy_text(text, error);
    bool ok = copy != NULL;
    for (char *rest = copy; ok && rest;)
        ok = add_bound(strsep(&rest, ","), below, rules, bounds, error);
    free(copy);
    return ok || error_blame(error, OPTION_NAMES[below]);
}

bool bounds_parse(const Texts *texts, bool below, const Rules *rules, Bounds *bounds,
                  Error *error) {
    for (size_t i = 0; i < texts->count; i++)
        if (!add_bounds(texts->each[i], below, rules, bounds, error))
            return false;
    return true;
}

void bounds_free(Bounds *bounds) {
    buffer_free(&bounds->entries);
}

static int judge(const Bound *bound, const Scoreboard *board) {
    const char *name = bound->column.name;
    const bool below = column_wants_more(&bound->column);
    const Column *column = find_column(board, name);
    if (!column) {
        report_error("%s: results of this kind have no %s", OPTION_NAMES[below], name);
        return EXIT_USAGE;
    }
    const double value = scoreboard_overall(board, column);
    if (below ? value >= bound->value : value <= bound->value)
        return EXIT_SUCCESS;
    if (isnan(value))
        report_error("%s has no value to hold against %.9g", name, bound->value);
    else
        report_error("%s is %.9g, which is %s %.9g", name, value, below ? "below" : "above",
                     bound->value);
    return EXIT_FAILURE;
}

int bounds_judge(const Bounds *bounds, const Scoreboard *board) {
    int worst = EXIT_SUCCESS;
    for (size_t i = 0; i < bounds->entries.size / sizeof(Bound); i++) {
        const int status = judge((const Bound *)bounds->entries.data + i, board);
        worst = status > worst ? status : worst;
    }
    return worst;
}
