// The second pass: each band resumes the paths at its seams, adds those along its rows, and picks
// the winners.
#include "kernels/sgm/sgm_layout.h"
#include "kernels/sgm/spans_cpu.h"

typedef struct {
    const SgmMatchJob *job;
    Paths paths;
    SgmBandSlot slot;
    int index, top, rows;
    bool follows; // the slot still holds the band above
} Band;

static uint8_t *band_costs(const Band *band, int x, int row) {
    return band->slot.costs +
           pixel_index(x, row, band->paths.width) * (size_t)band->paths.cpu.levels;
}

static char *downward_row(const Band *band, int row, int slope) {
    return state_at(&band->paths, band->slot.downward,
                    (row * band->paths.slopes + slope) * band->paths.width);
}

// A path keeps its place in the row while it moves sideways, so it can advance in place.
static char *upward_row(const Band *band, int row, int slope) {
    return state_at(&band->paths, band->slot.upward,
                    slope * (band->paths.width + 2 * SGM_CPU_BAND_ROWS) + SGM_CPU_BAND_ROWS +
                        slope_step(slope) * row);
}

static char *row_above(const Band *band, int row, int slope) {
    if (row == 0 && band->index > 0 && !band->follows)
        return checkpoint_row(&band->paths, band->index - 1, false, slope);
    return downward_row(band, (row + SGM_CPU_BAND_ROWS - 1) % SGM_CPU_BAND_ROWS, slope);
}

static char *row_below(const Band *band, int row, int slope) {
    if (row == band->rows - 1 && band->top + band->rows < band->paths.height)
        return checkpoint_row(&band->paths, band->index, true, slope);
    return upward_row(band, row + 1, slope);
}

// The costs are found on the way down, and kept for the way up.
static void cross_row(const Band *band, int row, bool upward) {
    const Paths *paths = &band->paths;
    const int span_pixels = SPAN_BYTES / paths->cpu.levels;
    for (int x = 0; x < paths->width; x += span_pixels) {
        const Span span = {x, min_int(x + span_pixels, paths->width), band->top + row};
        uint8_t *costs = band_costs(band, x, row);
        if (!upward)
            CPU_STAGE(span_costs)(paths, span, costs);
        for (int slope = 0; slope < paths->slopes; slope++) {
            const int dx = slope_step(slope);
            char *from = (upward ? row_below : row_above)(band, row, slope);
            char *to = (upward ? upward_row : downward_row)(band, row, slope);
            CPU_STAGE(span_advance)
            (paths, span, dx, upward ? -1 : 1, costs, state_at(paths, from, x - dx),
             state_at(paths, to, x));
        }
    }
}

static void finish_row(const Band *band, int row) {
    const SgmMatchJob *job = band->job;
    const SgmBandSlot *slot = &band->slot;
    const int y = band->top + row;
    const size_t start = pixel_index(0, y, job->width);
    RowWinners winners = {{slot->rightward, slot->leftward},
                          slot->vote_costs,
                          slot->vote_levels,
                          job->disparity + start,
                          job->confidence ? job->confidence + start : NULL,
                          job->right_winners + start};
    for (int slope = 0; slope < band->paths.slopes; slope++) {
        winners.states[2 + 2 * slope] = downward_row(band, row, slope);
        winners.states[3 + 2 * slope] = upward_row(band, row, slope);
    }
    CPU_STAGE(row_advance)
    (&band->paths, y, band_costs(band, 0, row), slot->rightward, slot->leftward);
    CPU_STAGE(row_choose)(&band->paths, y, &winners);
}

static void match_bands(const void *context, size_t slot, size_t next_slot, size_t worker) {
    const SgmMatchJob *job = context;
    (void)worker;
    Arena arena = {.base = job->cpu.slots + slot * job->cpu.slot_size};
    Band band = {.job = job, .slot = sgm_lay_out_slot(&job->params, &job->cpu, job->width, &arena)};
    paths_init(&band.paths, job);
    for (band.index = first_band(job, (int)slot); band.index < first_band(job, (int)next_slot);
         band.index++) {
        band.top = band.index * SGM_CPU_BAND_ROWS;
        band.rows = min_int(SGM_CPU_BAND_ROWS, job->height - band.top);
        for (int row = 0; row < band.rows; row++)
            cross_row(&band, row, false);
        for (int row = band.rows - 1; row >= 0; row--) {
            cross_row(&band, row, true);
            finish_row(&band, row);
        }
        band.follows = true;
    }
}

void CPU_STAGE(sgm_bands)(Device *device, const SgmMatchJob *job) {
    thread_pool_run(device->pool, (size_t)job->cpu.band_slots, 1, match_bands, job);
}
