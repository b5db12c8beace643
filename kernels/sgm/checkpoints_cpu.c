// The first pass: path states from seam to seam, down and up. A task owns the paths that arrive
// in a range of columns, and advances them in place there.
#include "kernels/sgm/sweep_cpu.h"

enum { TASK_COLUMNS = 160 }; // their states stay in the L2 cache

typedef struct {
    PathContext paths;
    int seams, first_turn, turns; // a turn crosses one band in each direction
} Sweep;

static void cross_band(const PathContext *paths, int seam, bool upward, int left, int right) {
    const int dy = upward ? -1 : 1, boundary = (seam + 1) * SGM_CPU_BAND_ROWS;
    const int last_y = upward ? boundary : boundary - 1;
    const int rows =
        upward ? min_int(SGM_CPU_BAND_ROWS, paths->rows - boundary) : SGM_CPU_BAND_ROWS;
    const bool resumes = (unsigned)(last_y - dy * rows) < (unsigned)paths->rows;
    _Alignas(SGM_CPU_VECTOR) uint8_t costs[SGM_MAX_DISPARITIES];
    char *arrivals[SGM_MAX_SLOPES], *departures[SGM_MAX_SLOPES];
    for (int slope = 0; slope < paths->slopes; slope++) {
        arrivals[slope] = checkpoint_row(paths, seam, upward, slope);
        departures[slope] = checkpoint_row(paths, resumes ? seam - dy : seam, upward, slope);
    }

    for (int to_go = rows - 1; to_go >= 0; to_go--) {
        const int y = last_y - dy * to_go, reach = paths->slopes > 1 ? to_go : 0;
        for (int x = max_int(0, left - reach); x < min_int(paths->width, right + reach); x++) {
            pixel_costs(paths, x, y, costs);
            for (int slope = 0; slope < paths->slopes; slope++) {
                const int dx = slope_step(slope), arrival = x + dx * to_go;
                if (arrival < left || arrival >= right)
                    continue;
                char *state = state_at(paths, arrivals[slope], arrival);
                const char *from = to_go == rows - 1
                                       ? state_at(paths, departures[slope], max_int(0, x - dx))
                                       : state;
                path_advance(paths, x, y, x - dx, y - dy, costs, from, state);
            }
        }
    }
}

static void sweep_columns(const void *context, size_t task, size_t end, size_t worker) {
    const Sweep sweep = *(const Sweep *)context;
    const bool upward = task % 2;
    const int left = (int)(task / 2) * TASK_COLUMNS;
    (void)end;
    (void)worker;
    for (int turn = sweep.first_turn; turn < sweep.first_turn + sweep.turns; turn++)
        cross_band(&sweep.paths, upward ? sweep.seams - 1 - turn : turn, upward, left,
                   min_int(sweep.paths.width, left + TASK_COLUMNS));
}

void CPU_STAGE(sgm_checkpoints)(Device *device, const SgmMatchJob *job) {
    Sweep sweep = {.seams = divide_up(job->rows, SGM_CPU_BAND_ROWS) - 1};
    path_context_init(&sweep.paths, job);
    // Diagonal paths leave a task's columns, so then the tasks meet at every seam.
    sweep.turns = sweep.paths.slopes > 1 ? 1 : sweep.seams;
    for (; sweep.first_turn < sweep.seams; sweep.first_turn += sweep.turns)
        thread_pool_run(device->pool, 2 * (size_t)divide_up(job->width, TASK_COLUMNS), 1,
                        sweep_columns, &sweep);
}
