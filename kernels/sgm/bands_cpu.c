// The second pass: each band resumes the paths at its seams, adds those along its rows, and picks
// the winners.
#include "kernels/sgm/sgm_layout.h"
#include "kernels/sgm/winner_cpu.h"

typedef struct {
    const SgmMatchJob *job;
    PathContext paths;
    SgmBandSlot slot;
    int index, top, rows;
} Band;

PORTABLE uint8_t *band_costs(const Band *band, int x, int row) {
    return band->slot.costs +
           pixel_index(x, row, band->paths.width) * (size_t)band->paths.cpu.levels;
}

PORTABLE char *downward_row(const Band *band, int row, int slope) {
    return state_at(&band->paths, band->slot.downward,
                    (row * band->paths.slopes + slope) * band->paths.width);
}

// A path keeps its place in the row while it moves sideways, so it can advance in place.
PORTABLE char *upward_row(const Band *band, int row, int slope) {
    return state_at(&band->paths, band->slot.upward,
                    slope * (band->paths.width + 2 * SGM_CPU_BAND_ROWS) + SGM_CPU_BAND_ROWS +
                        slope_step(slope) * row);
}

static void go_down(const Band *restrict band, int row) {
    const PathContext *paths = &band->paths;
    const int y = band->top + row;
    char *from[SGM_MAX_SLOPES], *to[SGM_MAX_SLOPES];
    for (int slope = 0; slope < paths->slopes; slope++) {
        to[slope] = downward_row(band, row, slope);
        from[slope] = row > 0 ? downward_row(band, row - 1, slope)
                      : y > 0 ? checkpoint_row(paths, band->index - 1, false, slope)
                              : to[slope];
    }
    for (int x = 0; x < paths->width; x++) {
        uint8_t *costs = band_costs(band, x, row);
        pixel_costs(paths, x, y, costs);
        for (int slope = 0; slope < paths->slopes; slope++) {
            const int from_x = x - slope_step(slope);
            path_advance(paths, x, y, from_x, y - 1, costs,
                         state_at(paths, from[slope], max_int(0, from_x)),
                         state_at(paths, to[slope], x));
        }
    }
}

// The leftward path waits on its own last step, and the upward ones fill that time.
static void go_up_and_left(const Band *restrict band, int row) {
    const PathContext *paths = &band->paths;
    const int y = band->top + row;
    char *from[SGM_MAX_SLOPES], *to[SGM_MAX_SLOPES];
    for (int slope = 0; slope < paths->slopes; slope++) {
        to[slope] = upward_row(band, row, slope);
        from[slope] = row == band->rows - 1 && y + 1 < paths->rows
                          ? checkpoint_row(paths, band->index, true, slope)
                          : upward_row(band, row + 1, slope);
    }
    for (int x = paths->width - 1; x >= 0; x--) {
        const uint8_t *costs = band_costs(band, x, row);
        path_advance(paths, x, y, x + 1, y, costs, state_at(paths, band->slot.leftward, x + 1),
                     state_at(paths, band->slot.leftward, x));
        for (int slope = 0; slope < paths->slopes; slope++) {
            const int from_x = x - slope_step(slope);
            path_advance(paths, x, y, from_x, y + 1, costs,
                         state_at(paths, from[slope], max_int(0, from_x)),
                         state_at(paths, to[slope], x));
        }
    }
}

PORTABLE void go_right_and_choose(const Band *restrict band, int row, int slopes) {
    const SgmMatchJob *job = band->job;
    const PathContext *paths = &band->paths;
    const int y = band->top + row;
    const size_t start = pixel_index(0, job->top + y, paths->width);
    _Alignas(SGM_CPU_VECTOR) uint16_t sums[SGM_MAX_DISPARITIES];
    char *states[2 + 2 * SGM_MAX_SLOPES] = {band->slot.rightward};
    for (int x = 0; x < paths->width; x++) {
        path_advance(paths, x, y, x - 1, y, band_costs(band, x, row), states[0], states[0]);
        float disparity = SGM_UNKNOWN, confidence = 0;
        if (paths->cpu.guide[pixel_index(x, y, paths->width)] != GUIDE_MASKED) {
            states[1] = state_at(paths, band->slot.leftward, x);
            for (int slope = 0; slope < slopes; slope++) {
                states[2 + 2 * slope] = state_at(paths, downward_row(band, row, slope), x);
                states[3 + 2 * slope] = state_at(paths, upward_row(band, row, slope), x);
            }
            sum_paths(states, 2 + 2 * slopes, paths->cpu.wide, paths->disparities, sums);
            const Winner winner =
                find_winner(sums, paths->disparities, band->slot.votes + paths->cpu.origin - x);
            disparity = winner_disparity(&job->params, winner);
            confidence = job->confidence ? winner_confidence(winner) : 0;
        }
        job->disparity[start + (size_t)x] = disparity;
        if (job->confidence)
            job->confidence[start + (size_t)x] = confidence;
    }
}

static void finish_row(const Band *restrict band, int row) {
    const SgmMatchJob *job = band->job;
    const SgmCpuBuffers *cpu = &job->cpu;
    memset(band->slot.votes, 0xff, (size_t)cpu->right_stride * sizeof *band->slot.votes);
    if (band->paths.slopes == 1)
        go_right_and_choose(band, row, 1);
    else
        go_right_and_choose(band, row, SGM_MAX_SLOPES);
    uint32_t *winners = job->right_winners + pixel_index(0, job->top + band->top + row, job->width);
    for (int x = 0; x < job->width; x++) {
        const int entry = cpu->origin - job->params.min_disparity - x;
        winners[x] = entry >= 0 && entry < cpu->right_stride ? band->slot.votes[entry] : UINT32_MAX;
    }
}

static void match_bands(const void *context, size_t slot, size_t end, size_t worker) {
    const SgmMatchJob *job = context;
    const int keep_begin = job->keep_top - job->top, keep_end = keep_begin + job->keep_rows;
    (void)end;
    (void)worker;
    Arena arena = {.base = job->cpu.slots + slot * job->cpu.slot_size};
    Band band = {.job = job, .slot = sgm_lay_out_slot(&job->params, &job->cpu, job->width, &arena)};
    path_context_init(&band.paths, job);
    for (band.index = keep_begin / SGM_CPU_BAND_ROWS + (int)slot;
         band.index * SGM_CPU_BAND_ROWS < keep_end; band.index += job->cpu.band_slots) {
        band.top = band.index * SGM_CPU_BAND_ROWS;
        band.rows = min_int(SGM_CPU_BAND_ROWS, job->rows - band.top);
        for (int row = 0; row < band.rows; row++)
            go_down(&band, row);
        for (int row = band.rows - 1; row >= max_int(0, keep_begin - band.top); row--) {
            go_up_and_left(&band, row);
            if (band.top + row < keep_end)
                finish_row(&band, row);
        }
    }
}

void CPU_STAGE(sgm_bands)(Device *device, const SgmMatchJob *job) {
    thread_pool_run(device->pool, (size_t)job->cpu.band_slots, 1, match_bands, job);
}
