// A worker walks down a tile. Each row's equations are summed across into a ring of rows; every
// UPDATE_RUN_ROWS rows the ring is summed down and solved. No sum ever subtracts, so a strong edge
// leaves no rounding error beside it, and the result does not depend on the tiling.
#include "kernels/farneback/equations_cpu.h"

#ifdef __AVX2__
enum { LANES = 8 };
#else
enum { LANES = 4 };
#endif

// Sums stay in registers across a loop of run-time length, which plain loops do not achieve.
typedef float Lanes __attribute__((vector_size(LANES * sizeof(float)), aligned(4), may_alias));

enum { TILES_PER_WORKER = 2, LEAST_TILE_ROWS = 24 };

typedef struct {
    float terms[EQUATION_TERMS][UPDATE_STRIP_COLUMNS];
} SumRow;

typedef struct {
    const UpdateJob *job;
    int strips, tile_columns, tile_rows;
} Tiling;

static inline Lanes load(const float *from) {
    return *(const Lanes *)from;
}

static inline void store(float *to, Lanes value) {
    *(Lanes *)to = value;
}

static inline void sum_across(SumRow *sums, const EquationRow *row, const Window *window, bool box,
                              int count) {
    const int taps = 2 * window->radius + 1;
    for (int x = 0; x < count; x += LANES) {
        Lanes sum[EQUATION_TERMS] = {0};
        for (int tap = 0; tap < taps; tap++) {
            const float weight = box ? 1 : window_weight(window, tap);
            for (int term = 0; term < EQUATION_TERMS; term++)
                sum[term] += weight * load(row->terms[term] + x + tap);
        }
        for (int term = 0; term < EQUATION_TERMS; term++)
            store(sums->terms[term] + x, sum[term]);
    }
}

// The four windows share all rows but three at either end.
static void box_down(SumRow *sums, const SumRow *const *rows, int radius, int count) {
    _Static_assert(UPDATE_RUN_ROWS == 4, "written out for four rows");
    const SumRow *const *tail = rows + 2 * radius + 1;
    for (int x = 0; x < count; x += LANES) {
        Lanes shared[EQUATION_TERMS] = {0};
        for (int tap = 3; tap <= 2 * radius; tap++)
            for (int term = 0; term < EQUATION_TERMS; term++)
                shared[term] += load(rows[tap]->terms[term] + x);
        for (int term = 0; term < EQUATION_TERMS; term++) {
            const Lanes second = load(rows[1]->terms[term] + x);
            const Lanes next = load(tail[1]->terms[term] + x);
            const Lanes upper = shared[term] + load(rows[2]->terms[term] + x);
            const Lanes first_tail = load(tail[0]->terms[term] + x);
            store(sums[0].terms[term] + x, upper + second + load(rows[0]->terms[term] + x));
            store(sums[1].terms[term] + x, upper + second + first_tail);
            store(sums[2].terms[term] + x, upper + (first_tail + next));
            store(sums[3].terms[term] + x,
                  shared[term] + (first_tail + next) + load(tail[2]->terms[term] + x));
        }
    }
}

static void weigh_down(SumRow *sums, const SumRow *const *rows, const Window *window, int count) {
    for (int x = 0; x < count; x += LANES) {
        for (int i = 0; i < UPDATE_RUN_ROWS; i++) {
            Lanes sum[EQUATION_TERMS] = {0};
            for (int tap = 0; tap <= 2 * window->radius; tap++)
                for (int term = 0; term < EQUATION_TERMS; term++)
                    sum[term] += window_weight(window, tap) * load(rows[i + tap]->terms[term] + x);
            for (int term = 0; term < EQUATION_TERMS; term++)
                store(sums[i].terms[term] + x, sum[term]);
        }
    }
}

static void solve_row(FlowVector *restrict flows, const SumRow *sums, float damping, int count) {
    for (int x = 0; x < count; x++) {
        Equations sum;
        for (int term = 0; term < EQUATION_TERMS; term++)
            sum.terms[term] = sums->terms[term][x];
        const FlowVector flow = solve_equations(sum, damping);
        flows[x].u = flow.u;
        flows[x].v = flow.v;
    }
}

static void update_tile(const UpdateJob *job, SumRow *ring, int left, int count, int top,
                        int bottom) {
    const Window *window = &job->window;
    const int radius = window->radius, ring_rows = 2 * radius + UPDATE_RUN_ROWS;
    EquationRow equations;
    SumRow sums[UPDATE_RUN_ROWS];
    const SumRow *rows[2 * WINDOW_MAX_RADIUS + UPDATE_RUN_ROWS];
    int rows_made = 0, equations_y = -1;
    for (int y = top; y < bottom; y += UPDATE_RUN_ROWS) {
        for (; rows_made < y - top + ring_rows; rows_made++) {
            const int source_y = clamp_int(top - radius + rows_made, 0, job->height - 1);
            if (source_y != equations_y)
                CPU_STAGE(farneback_equation_row)
            (&equations, job, left - radius, round_up(count, LANES) + 2 * radius, source_y);
            equations_y = source_y;
            // Two calls, so that each is compiled for its constant.
            if (window->box)
                sum_across(&ring[rows_made % ring_rows], &equations, window, true, count);
            else
                sum_across(&ring[rows_made % ring_rows], &equations, window, false, count);
        }
        for (int i = 0; i < ring_rows; i++)
            rows[i] = &ring[(y - top + i) % ring_rows];
        if (window->box)
            box_down(sums, rows, radius, count);
        else
            weigh_down(sums, rows, window, count);
        for (int i = 0; i < min_int(UPDATE_RUN_ROWS, bottom - y); i++)
            solve_row(job->updated + pixel_index(left, y + i, job->width), &sums[i],
                      window->damping, count);
    }
}

static void update_tiles(const void *context, size_t begin, size_t end, size_t worker) {
    const Tiling *tiling = context;
    const UpdateJob *job = tiling->job;
    SumRow *ring = (SumRow *)(job->scratch + worker * update_ring_count(job->window.radius));
    for (int tile = (int)begin; tile < (int)end; tile++) {
        const int left = tile % tiling->strips * tiling->tile_columns;
        const int top = tile / tiling->strips * tiling->tile_rows;
        update_tile(job, ring, left, min_int(tiling->tile_columns, job->width - left), top,
                    min_int(top + tiling->tile_rows, job->height));
    }
}

// Tiles repeat the work in their margins, so they are as tall as keeps every worker busy.
void CPU_STAGE(farneback_update)(Device *device, const UpdateJob *job) {
    const int workers = (int)device_worker_count(device);
    const int strips = divide_up(job->width, UPDATE_STRIP_COLUMNS);
    const int wanted_bands = workers > 1 ? divide_up(TILES_PER_WORKER * workers, strips) : 1;
    const int rows = max_int(divide_up(job->height, wanted_bands), LEAST_TILE_ROWS);
    const Tiling tiling = {job, strips, divide_up(job->width, strips),
                           round_up(rows, UPDATE_RUN_ROWS)};
    const int bands = divide_up(job->height, tiling.tile_rows);
    thread_pool_run(device->pool, (size_t)strips * (size_t)bands, 1, update_tiles, &tiling);
}
