// The first half of the CPU's update stage: the equations of a stretch of one row.
#pragma once

#include "kernels/farneback/farneback_stages.h"

enum { EQUATION_ROW_COLUMNS = UPDATE_STRIP_COLUMNS + 2 * (WINDOW_MAX_RADIUS + 1) };

typedef struct {
    float terms[EQUATION_TERMS][EQUATION_ROW_COLUMNS];
} EquationRow;

// For `count` columns from `left` on. Those outside the level repeat its edge; one must be inside.
void CPU_STAGE(farneback_equation_row)(EquationRow *row, const UpdateJob *job, int left, int count,
                                       int y);
