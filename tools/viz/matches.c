#include "tools/viz/matches.h"

static const float LINE_WIDTH = 1, END_WIDTH = 4; // in strokes

static bool blame_table(const MatchTable *matches, Error *error) {
    return error_blame(error, matches->name);
}

bool matches_start(MatchTable *matches, Table *table, const char *name, const Palette *palette,
                   Error *error) {
    *matches = (MatchTable){.name = name, .palette = palette};
    return match_rows_start(&matches->rows, table, error) || blame_table(matches, error);
}

static bool mark_row(const MatchTable *matches, Item *item, Error *error) {
    Point a, b;
    if (!match_rows_get(&matches->rows, &a, &b, error))
        return false;
    const Image *left = &item->inputs[0]->image;
    b.x += (float)left->width;
    const float stroke = canvas_stroke(left);
    const Colour colour = matches->palette->marks[item->records.size / sizeof(Mark) % MARK_COLOURS];
    const Mark marks[] = {{MARK_LINE, a, b, 0, LINE_WIDTH * stroke, colour},
                          {MARK_LINE, a, a, 0, END_WIDTH * stroke, colour},
                          {MARK_LINE, b, b, 0, END_WIDTH * stroke, colour}};
    return buffer_append(&item->records, marks, sizeof marks, error);
}

bool matches_mark(MatchTable *matches, Item *item, Error *error) {
    MatchRows *rows = &matches->rows;
    rows->pairs_read = item->index + 1;
    while (rows->has_row && rows->row_pair <= item->index)
        if ((rows->row_pair == item->index && !mark_row(matches, item, error)) ||
            !match_rows_advance(rows, error))
            return blame_table(matches, error);
    return true;
}

bool matches_check_end(const MatchTable *matches, Error *error) {
    return match_rows_check_end(&matches->rows, error) || blame_table(matches, error);
}
