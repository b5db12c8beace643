#include "tools/viz/matches.h"

static const char *const COORDINATES[] = {"xa", "ya", "xb", "yb"};
static const float LINE_WIDTH = 1, END_WIDTH = 4; // in strokes

bool table_holds_matches(const Table *table) {
    for (size_t i = 0; i < COUNT_OF(COORDINATES); i++)
        if (table_find_column(table, COORDINATES[i]) == TABLE_NO_COLUMN)
            return false;
    return true;
}

static bool advance(MatchTable *matches, Error *error) {
    const size_t before = matches->row_pair;
    if (!table_next_row(matches->table, &matches->has_row, error))
        return false;
    if (!matches->has_row || matches->pair_column == TABLE_NO_COLUMN)
        return true;
    return table_get_count(matches->table, matches->pair_column, &matches->row_pair, error) &&
           (matches->row_pair >= before ||
            error_set(error, "line %zu: goes back to pair %zu; rows must be in pair order",
                      matches->table->lines.number, matches->row_pair));
}

static bool blame_table(const MatchTable *matches, Error *error) {
    error_prefix(error, matches->name);
    return false;
}

bool matches_start(MatchTable *matches, Table *table, const char *name, const Palette *palette,
                   Error *error) {
    *matches = (MatchTable){table, name, palette, .pair_column = table_find_column(table, "pair")};
    for (size_t i = 0; i < COUNT_OF(COORDINATES); i++)
        matches->coordinate_columns[i] = table_find_column(table, COORDINATES[i]);
    return advance(matches, error) || blame_table(matches, error);
}

static bool mark_row(const MatchTable *matches, Item *item, Error *error) {
    float at[COUNT_OF(COORDINATES)];
    for (size_t i = 0; i < COUNT_OF(at); i++)
        if (!table_get_number(matches->table, matches->coordinate_columns[i], &at[i], error))
            return false;
    const Image *left = &item->inputs[0]->image;
    const Point a = {at[0], at[1]}, b = {at[2] + (float)left->width, at[3]};
    const float stroke = canvas_stroke(left);
    const Colour colour = matches->palette->marks[item->records.size / sizeof(Mark) % MARK_COLOURS];
    const Mark marks[] = {{MARK_LINE, a, b, 0, LINE_WIDTH * stroke, colour},
                          {MARK_LINE, a, a, 0, END_WIDTH * stroke, colour},
                          {MARK_LINE, b, b, 0, END_WIDTH * stroke, colour}};
    return buffer_append(&item->records, marks, sizeof marks, error);
}

bool matches_mark(MatchTable *matches, Item *item, Error *error) {
    matches->pairs_read = item->index + 1;
    while (matches->has_row && matches->row_pair <= item->index)
        if ((matches->row_pair == item->index && !mark_row(matches, item, error)) ||
            !advance(matches, error))
            return blame_table(matches, error);
    return true;
}

bool matches_check_end(const MatchTable *matches, Error *error) {
    return !matches->has_row ||
           error_set(error,
                     "%s: line %zu: a row for pair %zu, but the pictures given end at pair %zu",
                     matches->name, matches->table->lines.number, matches->row_pair,
                     matches->pairs_read - 1);
}
