// The CPU's matching works on spans of a row: their costs, a step of their paths, their winners.
//
// The strip is cut into bands of rows. The first pass runs the paths down and up the strip and
// keeps their states only at the seams. From those, the second does each band by itself, in cache.
// No cost volume is ever stored. A path's state is a cell per level; a span's lie back to back.
#pragma once

#include "kernels/sgm/sgm_stages.h"

#include <string.h>
#ifdef __AVX2__
#include <immintrin.h>
#endif

enum {
    SPAN_BYTES = 8192,        // of costs, where they are used at once: they stay in the L1 cache
    PADDING_COST = UINT8_MAX, // past the last disparity; no step can prefer it
};

// What the spans read, gathered once per task.
typedef struct {
    SgmParams params;
    SgmCpuBuffers cpu;
    int width, height, slopes;
    uint16_t penalties[GREY_OFF_PATHS + 1]; // by the difference of two guide values
} Paths;

// Pixels [left, right) of row y.
typedef struct {
    int left, right, y;
} Span;

static inline void paths_init(Paths *paths, const SgmMatchJob *job) {
    *paths =
        (Paths){job->params, job->cpu, job->width, job->height, axis_count(&job->params) - 1, {0}};
    for (int step = 0; step <= UINT8_MAX; step++)
        paths->penalties[step] = (uint16_t)jump_penalty(&job->params, step);
}

// Columns that a path moves per row: straight first, then the two diagonals.
static inline int slope_step(int slope) {
    return slope == 2 ? -1 : slope;
}

static inline char *state_at(const Paths *paths, char *row, ptrdiff_t index) {
    return row + index * (ptrdiff_t)paths->cpu.state_size;
}

// The states, by column, in the last row before `seam` of the paths going down or up. Seam i lies
// below band i. Those within a strip share their storage with the other strips.
static inline char *checkpoint_row(const Paths *paths, int seam, bool upward, int slope) {
    const int bands = paths->cpu.strip_bands, within = seam % bands;
    const int place = within < bands - 1 ? within : within + seam / bands;
    return state_at(paths, paths->cpu.checkpoints,
                    (ptrdiff_t)((2 * place + upward) * paths->slopes + slope) * paths->width);
}

// The first band that a slot does; the next slot's is its end. Going down, it carries its paths
// from band to band, and needs a checkpoint only to begin.
static inline int first_band(const SgmMatchJob *job, int slot) {
    return job->top / SGM_CPU_BAND_ROWS +
           divide_up(job->rows, SGM_CPU_BAND_ROWS) * slot / job->cpu.band_slots;
}

// Runs `statement` with `levels` defined: as a constant for the usual ranges, so that loops unroll.
#define WITH_CONSTANT_LEVELS(paths, statement)                                                     \
    do {                                                                                           \
        if ((paths)->cpu.levels == 64) {                                                           \
            const size_t levels = 64;                                                              \
            statement;                                                                             \
        } else if ((paths)->cpu.levels == 128) {                                                   \
            const size_t levels = 128;                                                             \
            statement;                                                                             \
        } else {                                                                                   \
            const size_t levels = (size_t)(paths)->cpu.levels;                                     \
            statement;                                                                             \
        }                                                                                          \
    } while (0)

// In all of these the pointers are to the span's first pixel.
void CPU_STAGE(span_costs)(const Paths *paths, Span span, uint8_t *costs);

// Moves paths by (dx, dy) into the span; dy is not 0. `from` may be `to`, and is not read for a
// path that starts here.
void CPU_STAGE(span_advance)(const Paths *paths, Span span, int dx, int dy, const uint8_t *costs,
                             const char *from, char *to);

// Runs both paths along a whole row.
void CPU_STAGE(row_advance)(const Paths *paths, int y, const uint8_t *costs, char *rightward,
                            char *leftward);

typedef struct {
    const char *states[2 + 2 * SGM_MAX_SLOPES]; // of each path, by column
    uint16_t *vote_costs, *vote_levels;         // scratch: the right view's best so far, mirrored
    float *disparity, *confidence;
    uint32_t *right_winners;
} RowWinners;

void CPU_STAGE(row_choose)(const Paths *paths, int y, const RowWinners *row);
