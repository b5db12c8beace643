// Jacobi iterations on tiles that fit the L2 cache. Within a tile, a sweep carries several
// iterations down the rows, each one row behind the one before, so that they meet in L1.
#include "kernels/hsflow/textbook/hsflow_passes.h"

#include <string.h>

#ifdef __SSE2__
#include <pmmintrin.h>
#endif

enum {
    TILE_COLUMNS = 128,
    TILE_ROWS = 96,
    PASS_ITERATIONS = 8,
    SWEEP_ITERATIONS = 4,
    VECTOR = 8, // rows start and end on a multiple, so their loops need no remainder
};

// Pixel x is at VECTOR + x, between zeros.
typedef struct {
    float u[TILE_COLUMNS + 2 * VECTOR], v[TILE_COLUMNS + 2 * VECTOR];
} IncrementRow;

// The terms of HsflowStep.
typedef struct {
    float uu[TILE_COLUMNS], uv[TILE_COLUMNS], vv[TILE_COLUMNS], u[TILE_COLUMNS], v[TILE_COLUMNS];
} StepRow;

typedef struct {
    StepRow steps[TILE_ROWS];
    IncrementRow increments[2][TILE_ROWS + 2]; // by parity of iteration; row y is at 1 + y
} TileMemory;

_Static_assert(sizeof(TileMemory) <= HSFLOW_SOLVE_SCRATCH * sizeof(float), "too little scratch");

typedef struct {
    TileMemory *memory;
    HsflowSpan columns, rows;
    int width, height; // of the part within the level
} Tile;

typedef struct {
    HsflowPass pass;
    float *scratch;
} PassJob;

// Flow that seeps into a blank region decays through the denormal numbers, which cost some x86
// processors a hundred cycles each. Returns the mode to restore.
static unsigned flush_denormals(void) {
#ifdef __SSE2__
    const unsigned mode = _mm_getcsr();
    _mm_setcsr(mode | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
    return mode;
#else
    return 0;
#endif
}

static void restore_denormals(unsigned mode) {
#ifdef __SSE2__
    _mm_setcsr(mode);
#else
    (void)mode;
#endif
}

static inline void set_step(StepRow *row, int x, HsflowStep step) {
    row->uu[x] = step.uu;
    row->uv[x] = step.uv;
    row->vv[x] = step.vv;
    row->u[x] = step.u;
    row->v[x] = step.v;
}

static void load_steps(const HsflowPass *pass, const Tile *tile, int y, StepRow *restrict row) {
    const int left = tile->columns.origin, width = tile->width, level_width = pass->columns.size;
    const size_t start = pixel_index(left, tile->rows.origin + y, hsflow_stride(level_width));
    const float *xs = pass->constraints.x + start, *ys = pass->constraints.y + start;
    const float *ts = pass->constraints.t + start;
    const int vertical = hsflow_neighbours(tile->rows.origin + y, pass->rows.size);
    const float inner_weight = hsflow_mean_weight(vertical + 2);
    for (int x = 0; x < width; x++)
        set_step(row, x, hsflow_step((HsflowConstraint){xs[x], ys[x], ts[x]}, inner_weight));
    for (int end = 0; end < 2; end++) {
        const int x = end * (width - 1), horizontal = hsflow_neighbours(left + x, level_width);
        const HsflowConstraint constraint = {xs[x], ys[x], ts[x]};
        set_step(row, x, hsflow_step(constraint, hsflow_mean_weight(vertical + horizontal)));
    }
    for (int x = width; x % VECTOR != 0; x++)
        set_step(row, x, (HsflowStep){0});
}

static void load_tile(const HsflowPass *pass, const Tile *tile) {
    TileMemory *memory = tile->memory;
    for (int parity = 0; parity < 2; parity++)
        memset(memory->increments[parity], 0, (size_t)(tile->height + 2) * sizeof(IncrementRow));
    for (int y = 0; y < tile->height; y++) {
        load_steps(pass, tile, y, &memory->steps[y]);
        if (!pass->source.u)
            continue;
        const size_t start = pixel_index(tile->columns.origin, tile->rows.origin + y,
                                         hsflow_stride(pass->columns.size));
        IncrementRow *row = &memory->increments[0][1 + y];
        memcpy(row->u + VECTOR, pass->source.u + start, (size_t)tile->width * sizeof(float));
        memcpy(row->v + VECTOR, pass->source.v + start, (size_t)tile->width * sizeof(float));
    }
}

// `old` points at the row above.
static inline void iterate_row(const StepRow *restrict steps, const IncrementRow *restrict old,
                               IncrementRow *restrict next, size_t vectors) {
    for (size_t x = 0; x < vectors * VECTOR; x++) {
        const size_t at = VECTOR + x;
        const HsflowStep step = {steps->uu[x], steps->uv[x], steps->vv[x], steps->u[x],
                                 steps->v[x]};
        const float sum_u = (old[0].u[at] + old[1].u[at - 1]) + (old[1].u[at + 1] + old[2].u[at]);
        const float sum_v = (old[0].v[at] + old[1].v[at - 1]) + (old[1].v[at + 1] + old[2].v[at]);
        const FlowVector increment = hsflow_apply_step(step, sum_u, sum_v);
        next->u[at] = increment.u;
        next->v[at] = increment.v;
    }
}

// Iterations [first, end) of the pass, on the rows that can still reach the kept ones.
static void sweep(const HsflowPass *pass, const Tile *tile, int first, int end) {
    TileMemory *memory = tile->memory;
    const size_t vectors = (size_t)divide_up(tile->width, VECTOR);
    const int keep_begin = tile->rows.keep_begin - tile->rows.origin;
    const int keep_end = tile->rows.keep_end - tile->rows.origin;
    for (int front = 0; front < tile->height + end - first - 1; front++) {
        for (int iteration = first; iteration < end; iteration++) {
            const int y = front - (iteration - first), reach = pass->iterations - 1 - iteration;
            if (y >= max_int(keep_begin - reach, 0) && y < min_int(keep_end + reach, tile->height))
                iterate_row(&memory->steps[y], &memory->increments[iteration & 1][y],
                            &memory->increments[(iteration + 1) & 1][1 + y], vectors);
        }
    }
}

static void add_to_flow(const float *restrict u, const float *restrict v, size_t count,
                        FlowVector *restrict flow) {
    for (size_t x = 0; x < count; x++) {
        flow[x].u += u[x];
        flow[x].v += v[x];
    }
}

static void store_tile(const HsflowPass *pass, const Tile *tile) {
    const int left = tile->columns.keep_begin, level_width = pass->columns.size;
    const int offset = VECTOR + left - tile->columns.origin;
    const size_t count = (size_t)(tile->columns.keep_end - left);
    for (int y = tile->rows.keep_begin; y < tile->rows.keep_end; y++) {
        const IncrementRow *row =
            &tile->memory->increments[pass->iterations & 1][1 + y - tile->rows.origin];
        const float *u = row->u + offset, *v = row->v + offset;
        if (pass->flow) {
            add_to_flow(u, v, count, pass->flow + pixel_index(left, y, level_width));
        } else {
            const size_t start = pixel_index(left, y, hsflow_stride(level_width));
            memcpy(pass->target.u + start, u, count * sizeof(float));
            memcpy(pass->target.v + start, v, count * sizeof(float));
        }
    }
}

static void solve_tiles(const void *context, size_t begin, size_t end, size_t worker) {
    const PassJob *job = context;
    const HsflowPass *pass = &job->pass;
    const int across = hsflow_tile_count(pass->columns);
    const unsigned mode = flush_denormals();
    for (int index = (int)begin; index < (int)end; index++) {
        Tile tile = {.memory = (TileMemory *)(job->scratch + worker * HSFLOW_SOLVE_SCRATCH),
                     .columns = hsflow_span(pass->columns, index % across),
                     .rows = hsflow_span(pass->rows, index / across)};
        tile.width = min_int(TILE_COLUMNS, pass->columns.size - tile.columns.origin);
        tile.height = min_int(TILE_ROWS, pass->rows.size - tile.rows.origin);
        load_tile(pass, &tile);
        for (int first = 0; first < pass->iterations; first += SWEEP_ITERATIONS)
            sweep(pass, &tile, first, min_int(first + SWEEP_ITERATIONS, pass->iterations));
        store_tile(pass, &tile);
    }
    restore_denormals(mode);
}

void CPU_STAGE(hsflow_solve)(Device *device, const HsflowSolveJob *job) {
    const int halo = min_int(PASS_ITERATIONS, job->iterations);
    const HsflowAxis columns = {job->width, TILE_COLUMNS, halo};
    const HsflowAxis rows = {job->height, TILE_ROWS, halo};
    const int tiles = hsflow_tile_count(columns) * hsflow_tile_count(rows);
    const int passes = tiles == 1 ? 1 : divide_up(job->iterations, halo);
    for (int index = 0; index < passes; index++) {
        const PassJob pass = {hsflow_pass(job, columns, rows, index, passes), job->scratch};
        thread_pool_run(device->pool, (size_t)tiles, 1, solve_tiles, &pass);
    }
}
