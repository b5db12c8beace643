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

// The last `count` rows summed across, from the oldest at `first` on.
typedef struct {
    SumRow *rows;
    int count, first;
} Ring;

static inline const SumRow *ring_row(Ring ring, int place) {
    const int index = ring.first + place;
    return &ring.rows[index < ring.count ? index : index - ring.count];
}

static inline Lanes load(const float *from) {
    return *(const Lanes *)from;
}

static inline void store(float *to, Lanes value) {
    *(Lanes *)to = value;
}

static inline void add_terms(Lanes *sum, const EquationRow *row, int x, float weight) {
    for (int term = 0; term < EQUATION_TERMS; term++)
        sum[term] += weight * load(row->terms[term] + x);
}

static inline void store_terms(SumRow *sums, int x, const Lanes *sum) {
    for (int term = 0; term < EQUATION_TERMS; term++)
        store(sums->terms[term] + x, sum[term]);
}

// Sums of three neighbours are made once, and each serves several windows.
static void box_across(SumRow *sums, const EquationRow *row, int radius, int count) {
    const int taps = 2 * radius + 1, triple_count = round_up(count, LANES) + taps - 3;
    EquationRow triples;
    for (int x = 0; x < triple_count; x += LANES) {
        for (int term = 0; term < EQUATION_TERMS; term++) {
            const float *at = row->terms[term] + x;
            store(triples.terms[term] + x, load(at) + load(at + 1) + load(at + 2));
        }
    }
    for (int x = 0; x < count; x += LANES) {
        Lanes sum[EQUATION_TERMS] = {0};
        int tap = 0;
        for (; tap + 3 <= taps; tap += 3)
            add_terms(sum, &triples, x + tap, 1);
        for (; tap < taps; tap++)
            add_terms(sum, row, x + tap, 1);
        store_terms(sums, x, sum);
    }
}

static void weigh_across(SumRow *sums, const EquationRow *row, const Window *window, int count) {
    for (int x = 0; x < count; x += LANES) {
        Lanes sum[EQUATION_TERMS] = {0};
        for (int tap = 0; tap <= 2 * window->radius; tap++)
            add_terms(sum, row, x + tap, window_weight(window, tap));
        store_terms(sums, x, sum);
    }
}

// The four windows share all rows but three at either end.
static void box_down(SumRow *sums, Ring ring, int radius, int count) {
    _Static_assert(UPDATE_RUN_ROWS == 4, "written out for four rows");
    const SumRow *head[3], *tail[3];
    for (int i = 0; i < 3; i++) {
        head[i] = ring_row(ring, i);
        tail[i] = ring_row(ring, 2 * radius + 1 + i);
    }
    for (int x = 0; x < count; x += LANES) {
        Lanes shared[EQUATION_TERMS] = {0};
        for (int tap = 3; tap <= 2 * radius; tap++)
            for (int term = 0; term < EQUATION_TERMS; term++)
                shared[term] += load(ring_row(ring, tap)->terms[term] + x);
        for (int term = 0; term < EQUATION_TERMS; term++) {
            const Lanes second = load(head[1]->terms[term] + x);
            const Lanes next = load(tail[1]->terms[term] + x);
            const Lanes upper = shared[term] + load(head[2]->terms[term] + x);
            const Lanes first_tail = load(tail[0]->terms[term] + x);
            store(sums[0].terms[term] + x, upper + second + load(head[0]->terms[term] + x));
            store(sums[1].terms[term] + x, upper + second + first_tail);
            store(sums[2].terms[term] + x, upper + (first_tail + next));
            store(sums[3].terms[term] + x,
                  shared[term] + (first_tail + next) + load(tail[2]->terms[term] + x));
        }
    }
}

static void weigh_down(SumRow *sums, Ring ring, const Window *window, int count) {
    for (int x = 0; x < count; x += LANES) {
        for (int i = 0; i < UPDATE_RUN_ROWS; i++) {
            Lanes sum[EQUATION_TERMS] = {0};
            for (int tap = 0; tap <= 2 * window->radius; tap++)
                for (int term = 0; term < EQUATION_TERMS; term++)
                    sum[term] +=
                        window_weight(window, tap) * load(ring_row(ring, i + tap)->terms[term] + x);
            store_terms(&sums[i], x, sum);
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
    const int equation_count = round_up(count, LANES) + 2 * radius;
    // Zeroed, since whole vectors run past what is used.
    EquationRow equations = {0};
    SumRow sums[UPDATE_RUN_ROWS];
    int rows_made = 0, equations_y = -1;
    for (int y = top; y < bottom; y += UPDATE_RUN_ROWS) {
        for (; rows_made < y - top + ring_rows; rows_made++) {
            const int source_y = clamp_int(top - radius + rows_made, 0, job->height - 1);
            if (source_y != equations_y)
                make_equation_row(&equations, job, left - radius, equation_count, source_y);
            equations_y = source_y;
            if (window->box)
                box_across(&ring[rows_made % ring_rows], &equations, radius, count);
            else
                weigh_across(&ring[rows_made % ring_rows], &equations, window, count);
        }
        const Ring rows = {ring, ring_rows, (y - top) % ring_rows};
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
