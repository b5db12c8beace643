// The table of scores: its columns, a row for each tally, and the overall row.
#pragma once

#include "common/base/buffer.h"
#include "tools/eval/comparison.h"
#include "tools/eval/kind.h"
#include "tools/eval/tally.h"

// MIXED pools the shares, and takes the mean errors item by item.
typedef enum { AVERAGE_POOLED, AVERAGE_ITEMS, AVERAGE_MIXED } Average;

typedef struct {
    Thresholds thresholds;
    Holes holes;
    Average average;
} Rules;

typedef enum {
    // Counts, where more is better
    MEASURE_SAMPLES,
    MEASURE_CORRECT,
    // Shares, likewise
    MEASURE_DENSITY,
    MEASURE_RIGHT,
    MEASURE_PRECISION,
    // Shares, where less is better
    MEASURE_INVALID,
    MEASURE_BAD,
    MEASURE_TOTAL_BAD,
    MEASURE_OUTLIERS,
    // Means, likewise
    MEASURE_ERROR,
    MEASURE_ANGLE,
} Measure;

typedef struct {
    char name[40];
    Measure measure;
    size_t threshold;
    double value_sum; // over the items that have a value
    size_t value_count;
} Column;

enum { MAX_COLUMNS = 2 * MAX_THRESHOLDS + 6 };

typedef struct {
    Kind kind;
    const Rules *rules;
    Column columns[MAX_COLUMNS];
    size_t column_count; // 0 until it is started
    Tally total;
    size_t items;
} Scoreboard;

void scoreboard_start(Scoreboard *board, Kind kind, const Rules *rules);

// The order of the tallies decides the last bits of the sums.
void scoreboard_add(Scoreboard *board, const Tally *tally);

// NaN where there is nothing to judge by.
double scoreboard_overall(const Scoreboard *board, const Column *column);

static inline bool column_wants_more(const Column *column) {
    return column->measure < MEASURE_INVALID;
}

// These two may run while another thread adds.
bool scoreboard_append_header(const Scoreboard *board, Buffer *out, Error *error) MUST_CHECK;
bool scoreboard_append_row(const Scoreboard *board, const NameParts *item, const Tally *tally,
                           Buffer *out, Error *error) MUST_CHECK;

// The row is named after the operands, or the list.
bool scoreboard_append_overall(const Scoreboard *board, const Invocation *invocation, Buffer *out,
                               Error *error) MUST_CHECK;
