// What the CPU's two passes over the paths share.
//
// The strip is cut into bands of rows. The first pass runs the paths down and up the whole strip
// and keeps their states only at the seams. From those, the second does each band by itself,
// in cache. No cost volume is ever stored.
#pragma once

#include "kernels/sgm/step_cpu.h"

enum { GUIDE_MASKED = 511 }; // so far from every grey level that the penalty table gives 0

// What the steps read, gathered once per task.
typedef struct {
    SgmCpuBuffers cpu;
    int width, rows, disparities, min_disparity, p1, neutral, slopes;
    uint16_t penalties[GUIDE_MASKED + 1]; // by the difference of two guide values
} PathContext;

static inline void path_context_init(PathContext *context, const SgmMatchJob *job) {
    const SgmParams *params = &job->params;
    *context = (PathContext){job->cpu,
                             job->width,
                             job->rows,
                             params->disparities,
                             params->min_disparity,
                             params->p1,
                             neutral_cost(params->census),
                             axis_count(params) - 1,
                             {0}};
    for (int step = 0; step <= UINT8_MAX; step++)
        context->penalties[step] = (uint16_t)jump_penalty(params, step);
}

// Columns that a path moves per row: straight first, then the two diagonals.
static inline int slope_step(int slope) {
    return slope == 2 ? -1 : slope;
}

// P2 between two neighbours inside the strip.
PORTABLE int path_penalty(const PathContext *context, int x, int y, int from_x, int from_y) {
    const uint16_t *guide = context->cpu.guide;
    const int step = guide[pixel_index(x, y, context->width)] -
                     guide[pixel_index(from_x, from_y, context->width)];
    return context->penalties[step < 0 ? -step : step];
}

// The states at the last row before `seam`, for paths going down or up.
static inline char *checkpoint_row(const PathContext *context, int seam, bool upward, int slope) {
    const int row = (2 * seam + upward) * context->slopes + slope;
    return context->cpu.checkpoints + pixel_index(0, row, context->width) * context->cpu.state_size;
}

PORTABLE void pixel_costs(const PathContext *context, int x, int y, uint8_t *restrict costs) {
    const SgmCpuBuffers *cpu = &context->cpu;
    const size_t stride = (size_t)cpu->right_stride;
    const uint8_t *right =
        cpu->right_census + pixel_index(cpu->origin - x, y * cpu->planes, cpu->right_stride);
    const uint32_t left = cpu->left_census[pixel_index(x, y, context->width)];
    // Constant plane counts unroll.
    if (cpu->planes == 6)
        hamming_costs(right, stride, 6, left, cpu->levels, costs);
    else
        hamming_costs(right, stride, 8, left, cpu->levels, costs);

    const int count = context->disparities, past_left_edge = x - context->min_disparity + 1;
    const int first_inside = clamp_int(past_left_edge - context->width, 0, count);
    const int end_inside = clamp_int(past_left_edge, 0, count);
    if (first_inside > 0)
        memset(costs, context->neutral, (size_t)first_inside);
    if (end_inside < count)
        memset(costs + end_inside, context->neutral, (size_t)(count - end_inside));
    if (count < cpu->levels)
        memset(costs + count, PADDING_COST, (size_t)(cpu->levels - count));
}

// Moves a path from (from_x, from_y) to (x, y). From outside the strip it starts afresh, and
// `from` is not read.
PORTABLE void path_advance(const PathContext *context, int x, int y, int from_x, int from_y,
                           const uint8_t *costs, const char *from, char *to) {
    const bool inside =
        (unsigned)from_x < (unsigned)context->width && (unsigned)from_y < (unsigned)context->rows;
    const int p2 = inside ? path_penalty(context, x, y, from_x, from_y) : 0;
    const int count = context->disparities;
    if (context->cpu.wide)
        step_wide(inside ? (const int16_t *)from : NULL, costs, count, context->p1, p2,
                  (int16_t *)to);
    else
        step_narrow(inside ? (const uint8_t *)from : NULL, costs, count, context->p1, p2,
                    (uint8_t *)to);
}

PORTABLE char *state_at(const PathContext *context, char *row, int index) {
    return row + (size_t)index * context->cpu.state_size;
}
