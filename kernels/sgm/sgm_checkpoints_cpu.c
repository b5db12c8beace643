// The first pass: path states from seam to seam, down and up. A task owns the paths that arrive
// in a range of columns, and advances them in place there.
#include "kernels/sgm/spans_cpu.h"

enum { TASK_COLUMNS = 160 }; // their states stay in the L2 cache

// A turn crosses one band. The arrays are for going down and going up.
typedef struct {
    Paths paths;
    int first_seams[2], turns_needed[2];
    int first_turn, turns;
} Sweep;

typedef struct {
    int left, right;     // where the paths arrive
    int dy, rows, to_go; // rows of the band, and those still to cross after this one
    char *departures[SGM_MAX_SLOPES], *arrivals[SGM_MAX_SLOPES];
} Crossing;

static void advance_slopes(const Paths *paths, const Crossing *crossing, Span span) {
    _Alignas(SGM_CPU_VECTOR) uint8_t costs[SPAN_BYTES];
    CPU_STAGE(span_costs)(paths, span, costs);
    for (int slope = 0; slope < paths->slopes; slope++) {
        const int dx = slope_step(slope), drift = dx * crossing->to_go;
        const Span part = {max_int(span.left, crossing->left - drift),
                           min_int(span.right, crossing->right - drift), span.y};
        if (part.left >= part.right)
            continue;
        char *to = state_at(paths, crossing->arrivals[slope], part.left + drift);
        const char *from = crossing->to_go + 1 < crossing->rows
                               ? to
                               : state_at(paths, crossing->departures[slope], part.left - dx);
        CPU_STAGE(span_advance)
        (paths, part, dx, crossing->dy, costs + (part.left - span.left) * paths->cpu.levels, from,
         to);
    }
}

static void cross_band(const Paths *paths, int seam, bool upward, int left, int right) {
    const int boundary = (seam + 1) * SGM_CPU_BAND_ROWS, last_y = upward ? boundary : boundary - 1;
    Crossing crossing = {left, right, .dy = upward ? -1 : 1,
                         .rows = upward ? min_int(SGM_CPU_BAND_ROWS, paths->height - boundary)
                                        : SGM_CPU_BAND_ROWS};
    const bool resumes = (unsigned)(last_y - crossing.dy * crossing.rows) < (unsigned)paths->height;
    for (int slope = 0; slope < paths->slopes; slope++) {
        crossing.arrivals[slope] = checkpoint_row(paths, seam, upward, slope);
        crossing.departures[slope] =
            checkpoint_row(paths, resumes ? seam - crossing.dy : seam, upward, slope);
    }
    const int span_pixels = SPAN_BYTES / paths->cpu.levels;
    for (crossing.to_go = crossing.rows - 1; crossing.to_go >= 0; crossing.to_go--) {
        const int y = last_y - crossing.dy * crossing.to_go,
                  reach = paths->slopes > 1 ? crossing.to_go : 0;
        const int end = min_int(paths->width, right + reach);
        for (int x = max_int(0, left - reach); x < end; x += span_pixels)
            advance_slopes(paths, &crossing, (Span){x, min_int(x + span_pixels, end), y});
    }
}

static void sweep_columns(const void *context, size_t task, size_t end, size_t worker) {
    const Sweep *sweep = context;
    const bool upward = task % 2;
    const int left = (int)(task / 2) * TASK_COLUMNS,
              right = min_int(sweep->paths.width, left + TASK_COLUMNS);
    const int end_turn = min_int(sweep->first_turn + sweep->turns, sweep->turns_needed[upward]);
    (void)end;
    (void)worker;
    for (int turn = sweep->first_turn; turn < end_turn; turn++)
        cross_band(&sweep->paths, sweep->first_seams[upward] + (upward ? -turn : turn), upward,
                   left, right);
}

void CPU_STAGE(sgm_checkpoints)(Device *device, const SgmMatchJob *job) {
    const int top = first_band(job, 0), end = first_band(job, job->cpu.band_slots);
    const bool last_strip = job->top + job->rows == job->height;
    Sweep sweep = {.first_seams = {top, end - 2}};
    paths_init(&sweep.paths, job);
    sweep.turns_needed[false] =
        job->first_pass ? 0 : (last_strip ? first_band(job, job->cpu.band_slots - 1) : end) - top;
    sweep.turns_needed[true] = job->first_pass ? end - top : end - top - 1;
    // Diagonal paths leave a task's columns, so then the tasks meet at every seam.
    sweep.turns = sweep.paths.slopes > 1 ? 1 : end - top;
    for (; sweep.first_turn < end - top; sweep.first_turn += sweep.turns)
        thread_pool_run(device->pool, 2 * (size_t)divide_up(job->width, TASK_COLUMNS), 1,
                        sweep_columns, &sweep);
}
