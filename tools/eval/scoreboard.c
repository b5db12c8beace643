#include "tools/eval/scoreboard.h"

#include "common/io/text/table.h"

#include <math.h>
#include <stdio.h>

enum { DECIMALS = 4 };

static void add_column(Scoreboard *board, const char *name, Measure measure) {
    Column *column = &board->columns[board->column_count++];
    *column = (Column){.measure = measure};
    (void)snprintf(column->name, sizeof column->name, "%s", name);
}

static void add_columns(Scoreboard *board, const char *name, Measure measure) {
    const Thresholds *thresholds = &board->rules->thresholds;
    for (size_t i = 0; i < thresholds->count; i++) {
        Column *column = &board->columns[board->column_count++];
        *column = (Column){.measure = measure, .threshold = i};
        (void)snprintf(column->name, sizeof column->name, "%s%.15g", name, thresholds->pixels[i]);
    }
}

static void add_field_columns(Scoreboard *board, bool is_flow) {
    add_column(board, "pixels", MEASURE_SAMPLES);
    add_column(board, "density", MEASURE_DENSITY);
    add_column(board, is_flow ? "epe" : "mean_error", MEASURE_ERROR);
    if (is_flow)
        add_column(board, "angular_error", MEASURE_ANGLE);
    add_column(board, is_flow ? "fl_all" : "d1_all", MEASURE_OUTLIERS);
    add_columns(board, "bad", MEASURE_BAD);
    if (board->rules->holes == HOLES_APART) {
        add_column(board, "invalid", MEASURE_INVALID);
        add_columns(board, "total_bad", MEASURE_TOTAL_BAD);
    }
}

void scoreboard_start(Scoreboard *board, Kind kind, const Rules *rules) {
    *board = (Scoreboard){.kind = kind, .rules = rules};
    if (kind == KIND_TRACKS) {
        add_column(board, "points", MEASURE_SAMPLES);
        add_column(board, "density", MEASURE_DENSITY);
        add_column(board, "epe", MEASURE_ERROR);
        add_columns(board, "right", MEASURE_RIGHT);
        add_columns(board, "precision", MEASURE_PRECISION);
    } else if (kind == KIND_MATCHES) {
        add_column(board, "matches", MEASURE_SAMPLES);
        add_columns(board, "correct", MEASURE_CORRECT);
        add_columns(board, "precision", MEASURE_PRECISION);
    } else {
        add_field_columns(board, kind == KIND_FLOW);
    }
}

static double mean(double sum, uint64_t count) {
    return count > 0 ? sum / (double)count : NAN;
}

static double percent(uint64_t part, uint64_t whole) {
    return mean(100 * (double)part, whole);
}

static double value_of(const Scoreboard *board, const Column *column, const Tally *tally) {
    const uint64_t beyond = tally->beyond[column->threshold], within = tally->judged - beyond;
    const uint64_t holes = tally->samples - tally->known;
    const uint64_t wrong_holes = board->rules->holes == HOLES_WRONG ? holes : 0;
    switch (column->measure) {
    case MEASURE_SAMPLES:
        return (double)tally->samples;
    case MEASURE_CORRECT:
        return (double)within;
    case MEASURE_DENSITY:
        return percent(tally->known, tally->samples);
    case MEASURE_RIGHT:
        return percent(within, tally->samples);
    case MEASURE_PRECISION:
        // An item that found nothing must not drop out of a mean over the items.
        if (tally->judged == 0 && (tally->samples > 0 || board->kind == KIND_MATCHES))
            return 0;
        return percent(within, tally->judged);
    case MEASURE_INVALID:
        return percent(holes, tally->samples);
    case MEASURE_BAD:
        return percent(beyond + wrong_holes, tally->samples);
    case MEASURE_TOTAL_BAD:
        return percent(beyond + holes, tally->samples);
    case MEASURE_OUTLIERS:
        return percent(tally->outliers + wrong_holes, tally->samples);
    case MEASURE_ERROR:
        return mean(tally->error_sum, tally->measured);
    case MEASURE_ANGLE:
        break;
    }
    return mean(tally->degree_sum, tally->measured);
}

static bool is_count(const Column *column) {
    return column->measure < MEASURE_DENSITY;
}

void scoreboard_add(Scoreboard *board, const Tally *tally) {
    tally_add(&board->total, tally);
    board->items++;
    for (Column *column = board->columns; column < board->columns + board->column_count; column++) {
        const double value = value_of(board, column, tally);
        column->value_sum += isnan(value) ? 0 : value;
        column->value_count += !isnan(value);
    }
}

double scoreboard_overall(const Scoreboard *board, const Column *column) {
    const Average average = board->rules->average;
    const bool by_items = average == AVERAGE_MIXED ? column->measure >= MEASURE_ERROR
                                                   : average == AVERAGE_ITEMS && !is_count(column);
    return by_items ? mean(column->value_sum, column->value_count)
                    : value_of(board, column, &board->total);
}

bool scoreboard_append_header(const Scoreboard *board, Buffer *out, Error *error) {
    bool ok = buffer_printf(out, error, "item\tresult\ttruth");
    for (size_t i = 0; ok && i < board->column_count; i++)
        ok = buffer_printf(out, error, "\t%s", board->columns[i].name);
    return ok && buffer_append(out, "\n", 1, error);
}

// Without a `tally`, the figures are the overall ones.
static bool append_cells(const Scoreboard *board, const char *result, const char *truth,
                         const Tally *tally, Buffer *out, Error *error) {
    bool ok = table_append_path(out, result, error) && buffer_append(out, "\t", 1, error) &&
              table_append_path(out, truth, error);
    for (size_t i = 0; ok && i < board->column_count; i++) {
        const Column *column = &board->columns[i];
        ok = buffer_printf(out, error, "\t%.*f", is_count(column) ? 0 : DECIMALS,
                           tally ? value_of(board, column, tally)
                                 : scoreboard_overall(board, column));
    }
    return ok && buffer_append(out, "\n", 1, error);
}

bool scoreboard_append_row(const Scoreboard *board, const NameParts *item, const Tally *tally,
                           Buffer *out, Error *error) {
    return buffer_printf(out, error, "%zu\t", item->number) &&
           append_cells(board, item->input_path, item->partner_path, tally, out, error);
}

bool scoreboard_append_overall(const Scoreboard *board, const Invocation *invocation, Buffer *out,
                               Error *error) {
    const char *list = invocation->list;
    return buffer_printf(out, error, "overall\t") &&
           append_cells(board, list ? list : invocation->operands[0],
                        list ? list : invocation->operands[1], NULL, out, error);
}
