// The CPU's walk over a level, which the update and the propagation share.
#pragma once

#include "kernels/farneback/farneback_stages.h"

enum { TERM_ROW_SLACK = 10 }; // for vectors that run past the end; keeps rows aligned
enum { TERM_ROW_COLUMNS = WINDOW_STRIP_COLUMNS + 2 * WINDOW_MAX_RADIUS + TERM_ROW_SLACK };

typedef struct __attribute__((aligned(32))) {
    float terms[TERM_COUNT][TERM_ROW_COLUMNS];
} TermRow;

typedef struct __attribute__((aligned(32))) {
    float terms[TERM_COUNT][WINDOW_STRIP_COLUMNS];
} SumRow;

static inline Terms sums_at(const SumRow *sums, int i) {
    Terms sum;
    for (int term = 0; term < TERM_COUNT; term++)
        sum.values[term] = sums->terms[term][i];
    return sum;
}

// Pixels of one row, all inside the level.
typedef struct {
    int left, y, count;
} Stretch;

typedef struct {
    // Writes the terms of at most SPAN pixels, from `offset` on.
    void (*make_terms)(TermRow *row, int offset, const RefineJob *job, Stretch stretch);
    void (*write_flow)(const SumRow *sums, const RefineJob *job, Stretch stretch);
} Refinement;

// The fields swap roles from each step to the next.
#define refine_level CPU_STAGE(farneback_refine_level)
void refine_level(Device *device, const RefineJob *job, const Refinement *refinement, int steps);
