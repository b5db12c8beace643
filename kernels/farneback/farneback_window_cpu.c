// A worker walks down a tile. Each row's terms are summed across into a ring of rows; every
// WINDOW_RUN_ROWS rows the ring is summed down into flow. No sum ever subtracts, so a strong edge
// leaves no rounding error beside it, and the result does not depend on the tiling.
#include "kernels/farneback/window_cpu.h"

#include "kernels/farneback/fit_span_cpu.h"
#include "kernels/shared/floats_cpu.h"

enum { TILES_PER_WORKER = 2, MIN_TILE_ROWS = 24 };
enum {
    CACHED_TILE_ROWS = 160,
    CACHED_MAX_RADIUS = 12, // wider windows waste too much on margins
    CACHED_STEPS = 10,      // at a time; even, so that the fields end in their first roles
};

typedef struct {
    const RefineJob *job;
    const Refinement *refinement;
    int strips, tile_columns, tile_rows;
} Tiling;

// The rows summed across that a run of windows covers, from the top down.
typedef const SumRow *const *RunRows;

static inline void add_terms(Floats *sum, const TermRow *row, int x, float weight) {
    for (int term = 0; term < TERM_COUNT; term++)
        sum[term] += weight * load(row->terms[term] + x);
}

static inline void store_terms(SumRow *sums, int x, const Floats *sum) {
    for (int term = 0; term < TERM_COUNT; term++)
        store(sums->terms[term] + x, sum[term]);
}

// For `count` columns from `left` on. Those outside the level repeat its edge; one must be inside.
static void make_term_row(TermRow *row, const Tiling *tiling, int left, int count, int y) {
    const int first = max_int(left, 0), end = min_int(left + count, tiling->job->width);
    for (int x = first; x < end; x += SPAN)
        tiling->refinement->make_terms(row, x - left, tiling->job,
                                       (Stretch){x, y, min_int(SPAN, end - x)});
    for (int term = 0; term < TERM_COUNT; term++) {
        float *terms = row->terms[term];
        for (int i = 0; i < first - left; i++)
            terms[i] = terms[first - left];
        for (int i = end - left; i < count; i++)
            terms[i] = terms[end - left - 1];
    }
}

// Sums of three neighbours are made once, and each serves several windows.
PORTABLE void box_across(SumRow *sums, const TermRow *row, int radius, int count) {
    const int taps = 2 * radius + 1, triple_count = round_up(count, LANES) + taps - 3;
    TermRow triples;
    for (int x = 0; x < triple_count; x += LANES) {
        for (int term = 0; term < TERM_COUNT; term++) {
            const float *at = row->terms[term] + x;
            store(triples.terms[term] + x, load(at) + load(at + 1) + load(at + 2));
        }
    }
    for (int x = 0; x < count; x += LANES) {
        Floats sum[TERM_COUNT];
        for (int term = 0; term < TERM_COUNT; term++)
            sum[term] = load(triples.terms[term] + x);
        int tap = 3;
        for (; tap + 3 <= taps; tap += 3)
            add_terms(sum, &triples, x + tap, 1);
        for (; tap < taps; tap++)
            add_terms(sum, row, x + tap, 1);
        store_terms(sums, x, sum);
    }
}

static void weigh_across(SumRow *sums, const TermRow *row, const Window *window, int count) {
    for (int x = 0; x < count; x += LANES) {
        Floats sum[TERM_COUNT] = {0};
        for (int tap = 0; tap <= 2 * window->radius; tap++)
            add_terms(sum, row, x + tap, window_weight(window, tap));
        store_terms(sums, x, sum);
    }
}

// The four windows share all rows but three at either end.
PORTABLE void box_down(SumRow *restrict sums, RunRows rows, int radius, int count) {
    _Static_assert(WINDOW_RUN_ROWS == 4, "written out for four rows");
    RunRows head = rows, tail = &rows[2 * radius + 1];
    for (int x = 0; x < count; x += LANES) {
        Floats shared[TERM_COUNT];
        for (int term = 0; term < TERM_COUNT; term++)
            shared[term] = load(rows[3]->terms[term] + x);
        for (int tap = 4; tap <= 2 * radius; tap++)
            for (int term = 0; term < TERM_COUNT; term++)
                shared[term] += load(rows[tap]->terms[term] + x);
        for (int term = 0; term < TERM_COUNT; term++) {
            const Floats second = load(head[1]->terms[term] + x);
            const Floats next = load(tail[1]->terms[term] + x);
            const Floats upper = shared[term] + load(head[2]->terms[term] + x);
            const Floats first_tail = load(tail[0]->terms[term] + x);
            store(sums[0].terms[term] + x, upper + second + load(head[0]->terms[term] + x));
            store(sums[1].terms[term] + x, upper + second + first_tail);
            store(sums[2].terms[term] + x, upper + (first_tail + next));
            store(sums[3].terms[term] + x,
                  shared[term] + (first_tail + next) + load(tail[2]->terms[term] + x));
        }
    }
}

static void weigh_down(SumRow *sums, RunRows rows, const Window *window, int count) {
    for (int x = 0; x < count; x += LANES) {
        for (int i = 0; i < WINDOW_RUN_ROWS; i++) {
            Floats sum[TERM_COUNT] = {0};
            for (int tap = 0; tap <= 2 * window->radius; tap++)
                for (int term = 0; term < TERM_COUNT; term++)
                    sum[term] += window_weight(window, tap) * load(rows[i + tap]->terms[term] + x);
            store_terms(&sums[i], x, sum);
        }
    }
}

static void sum_across(SumRow *sums, const TermRow *row, const Window *window, int count) {
    if (!window->box)
        weigh_across(sums, row, window, count);
    else if (window->radius == DEFAULT_BOX_RADIUS)
        box_across(sums, row, DEFAULT_BOX_RADIUS, count);
    else if (window->radius == CLASSIC_BOX_RADIUS)
        box_across(sums, row, CLASSIC_BOX_RADIUS, count);
    else
        box_across(sums, row, window->radius, count);
}

static void sum_down(SumRow *sums, RunRows rows, const Window *window, int count) {
    if (!window->box)
        weigh_down(sums, rows, window, count);
    else if (window->radius == DEFAULT_BOX_RADIUS)
        box_down(sums, rows, DEFAULT_BOX_RADIUS, count);
    else if (window->radius == CLASSIC_BOX_RADIUS)
        box_down(sums, rows, CLASSIC_BOX_RADIUS, count);
    else
        box_down(sums, rows, window->radius, count);
}

static void refine_tile(const Tiling *tiling, SumRow *ring, int left, int top) {
    const RefineJob *job = tiling->job;
    const int right = min_int(left + tiling->tile_columns, job->width);
    const int bottom = min_int(top + tiling->tile_rows, job->height);
    left = max_int(left, 0);
    top = max_int(top, 0);
    if (left >= right || top >= bottom)
        return;
    const int count = right - left;
    const int radius = job->window.radius, ring_rows = 2 * radius + WINDOW_RUN_ROWS;
    // Zeroed, since whole vectors run past what is used.
    TermRow terms = {0};
    SumRow sums[WINDOW_RUN_ROWS];
    // At least twice round the ring, so that any run's rows lie side by side.
    enum { UNROLLED_ROWS = 2 * (2 * WINDOW_MAX_RADIUS + WINDOW_RUN_ROWS) };
    const SumRow *rows[UNROLLED_ROWS];
    for (int i = 0; i < UNROLLED_ROWS; i++)
        rows[i] = &ring[i % ring_rows];
    int rows_made = 0, terms_y = -1;
    for (int y = top; y < bottom; y += WINDOW_RUN_ROWS) {
        for (; rows_made < y - top + ring_rows; rows_made++) {
            const int source_y = clamp_int(top - radius + rows_made, 0, job->height - 1);
            if (source_y != terms_y)
                make_term_row(&terms, tiling, left - radius, round_up(count + 2 * radius, LANES),
                              source_y);
            terms_y = source_y;
            sum_across(&ring[rows_made % ring_rows], &terms, &job->window, count);
        }
        sum_down(sums, rows + (y - top) % ring_rows, &job->window, count);
        for (int i = 0; i < min_int(WINDOW_RUN_ROWS, bottom - y); i++)
            tiling->refinement->write_flow(&sums[i], job, (Stretch){left, y + i, count});
    }
}

static void refine_tiles(const void *context, size_t begin, size_t end, size_t worker) {
    const Tiling *tiling = context;
    const RefineJob *job = tiling->job;
    SumRow *ring = (SumRow *)(job->scratch + worker * window_ring_count(job->window.radius));
    for (int tile = (int)begin; tile < (int)end; tile++)
        refine_tile(tiling, ring, tile % tiling->strips * tiling->tile_columns,
                    tile / tiling->strips * tiling->tile_rows);
}

// Tiles repeat the work in their margins, so they are as tall as keeps every worker busy.
static void refine_in_parallel(Device *device, RefineJob job, const Refinement *refinement,
                               int steps) {
    const int fewest_strips = divide_up(job.width, WINDOW_STRIP_COLUMNS);
    const int columns = round_up(divide_up(job.width, fewest_strips), LANES);
    const int strips = divide_up(job.width, columns), workers = (int)device_worker_count(device);
    const int wanted_bands = workers > 1 ? divide_up(TILES_PER_WORKER * workers, strips) : 1;
    const int rows = max_int(divide_up(job.height, wanted_bands), MIN_TILE_ROWS);
    const Tiling tiling = {&job, refinement, strips, columns, round_up(rows, WINDOW_RUN_ROWS)};
    const size_t tiles = (size_t)strips * (size_t)divide_up(job.height, tiling.tile_rows);
    for (int step = 0; step < steps; step++, swap_fields(&job))
        thread_pool_run(device->pool, tiles, 1, refine_tiles, &tiling);
}

_Static_assert(CACHED_TILE_ROWS % WINDOW_RUN_ROWS == 0, "tiles start at a run");

// A lone worker waits on memory, so it takes each tile through several steps while the fits are in
// its cache. The tile moves up and left by at least the window's radius at each step: all that it
// reads is then ready, and all that it overwrites has been read.
static void refine_tile_by_tile(const RefineJob *first, const Refinement *refinement, int steps) {
    // Whole runs, since the order of a sum depends on the row's place in its run.
    const int move = round_up(first->window.radius, WINDOW_RUN_ROWS), drift = (steps - 1) * move;
    for (int top = 0; top < first->height + drift; top += CACHED_TILE_ROWS) {
        for (int left = 0; left < first->width + drift; left += WINDOW_STRIP_COLUMNS) {
            RefineJob job = *first;
            const Tiling tiling = {&job, refinement, .tile_columns = WINDOW_STRIP_COLUMNS,
                                   .tile_rows = CACHED_TILE_ROWS};
            for (int step = 0; step < steps; step++, swap_fields(&job))
                refine_tile(&tiling, (SumRow *)job.scratch, left - step * move, top - step * move);
        }
    }
}

void refine_level(Device *device, const RefineJob *job, const Refinement *refinement, int steps) {
    if (device_worker_count(device) > 1 || steps == 1 || job->window.radius > CACHED_MAX_RADIUS)
        refine_in_parallel(device, *job, refinement, steps);
    else
        for (int done = 0; done < steps; done += CACHED_STEPS)
            refine_tile_by_tile(job, refinement, min_int(steps - done, CACHED_STEPS));
}
