// The first half of the CPU's update stage: the equations of a stretch of one row.
#pragma once

#include "kernels/farneback/farneback_stages.h"

enum { EQUATION_ROW_SLACK = 10 }; // for vectors that run past the end; keeps rows aligned
enum { EQUATION_ROW_COLUMNS = UPDATE_STRIP_COLUMNS + 2 * WINDOW_MAX_RADIUS + EQUATION_ROW_SLACK };

typedef struct {
    float terms[EQUATION_TERMS][EQUATION_ROW_COLUMNS];
} EquationRow;

// For `count` columns from `left` on. Those outside the level repeat its edge; one must be inside.
#define make_equation_row CPU_STAGE(farneback_equation_row)
void make_equation_row(EquationRow *row, const UpdateJob *job, int left, int count, int y);
