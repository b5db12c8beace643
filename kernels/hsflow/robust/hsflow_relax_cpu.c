// A task walks down a tile with a ring of rows. All halves of a pass's sweeps move down together,
// each one row behind the one before, so a row is loaded once and stays in the cache. Even and odd
// columns are kept apart, which puts the pixels that are due side by side.
#include "kernels/hsflow/robust/relax_math.h"

#include <string.h>

enum {
    TILE_COLUMNS = 256,
    HALO = 20, // ten sweeps a pass
    MIN_TILE_ROWS = 4 * HALO,
    RING_ROWS = HALO + 2,
    HALF = TILE_COLUMNS / 2,
    VECTOR = 8,
};

// The even or the odd columns of a row. Pixels beyond the level are all zero and stay so. The last
// three arrays start at VECTOR.
typedef struct {
    float x[HALF], y[HALF], t[HALF], per_links[HALF], per_stiffness[HALF], down[HALF];
    float right[VECTOR + HALF], u[VECTOR + HALF + VECTOR], v[VECTOR + HALF + VECTOR];
} HalfRow;

typedef struct {
    HalfRow even, odd;
} Row;

_Static_assert(RING_ROWS * sizeof(Row) <= RELAX_SCRATCH * sizeof(float), "too little scratch");

typedef struct {
    RelaxPass pass;
    float *scratch;
} PassJob;

// `y` is at least -1.
static Row *ring_row(Row *ring, int y) {
    return ring + (y + 1) % RING_ROWS;
}

static void split(const float *restrict source, int count, float *restrict even,
                  float *restrict odd) {
    for (int i = 0; i < count / 2; i++) {
        even[i] = source[2 * i];
        odd[i] = source[2 * i + 1];
    }
    if (count % 2 == 1)
        even[count / 2] = source[count - 1];
}

static void split_flow(const FlowVector *restrict flows, int count, Row *restrict row) {
    float u[TILE_COLUMNS], v[TILE_COLUMNS];
    split((const float *)flows, 2 * count, u, v);
    split(u, count, row->even.u + VECTOR, row->odd.u + VECTOR);
    split(v, count, row->even.v + VECTOR, row->odd.v + VECTOR);
}

// `left` is where a pixel's left neighbour lies in `beside`, against its own place in `half`.
PORTABLE Around links_at(const HalfRow *half, const HalfRow *beside, const HalfRow *above, int left,
                         int i) {
    return (Around){beside->right[VECTOR + i + left], half->right[VECTOR + i], above->down[i],
                    half->down[i]};
}

static void derive_terms(HalfRow *restrict half, const HalfRow *restrict beside,
                         const HalfRow *restrict above, int left, int vectors) {
    for (int i = 0; i < vectors * VECTOR; i++) {
        const RelaxTerms terms = relax_terms((HsflowConstraint){half->x[i], half->y[i], half->t[i]},
                                             links_at(half, beside, above, left, i));
        half->per_links[i] = terms.per_links;
        half->per_stiffness[i] = terms.per_stiffness;
    }
}

static void load_row(const RelaxPass *pass, size_t start, int count, Row *row, const Row *above) {
    const RobustSystem *system = &pass->system;
    split(system->constraints.x + start, count, row->even.x, row->odd.x);
    split(system->constraints.y + start, count, row->even.y, row->odd.y);
    split(system->constraints.t + start, count, row->even.t, row->odd.t);
    split(system->down_links + start, count, row->even.down, row->odd.down);
    split(system->right_links + start, count, row->even.right + VECTOR, row->odd.right + VECTOR);
    split_flow(pass->source + start, count, row);
    derive_terms(&row->even, &row->odd, &above->even, -1, divide_up(count, 2 * VECTOR));
    derive_terms(&row->odd, &row->even, &above->odd, 0, divide_up(count, 2 * VECTOR));
}

// Not inlined, as gcc would then forget that the rows are distinct.
__attribute__((noinline)) static void
update_half(HalfRow *restrict half, const HalfRow *restrict beside, const HalfRow *restrict above,
            const HalfRow *restrict below, int left, int vectors) {
    for (int i = 0; i < vectors * VECTOR; i++) {
        const int at = VECTOR + i;
        const RelaxTerms terms = {
            {half->x[i], half->y[i], half->t[i]}, half->per_links[i], half->per_stiffness[i]};
        const FlowVector flow = relax_pixel(
            terms, links_at(half, beside, above, left, i), (FlowVector){half->u[at], half->v[at]},
            (Around){beside->u[at + left], beside->u[at + left + 1], above->u[at], below->u[at]},
            (Around){beside->v[at + left], beside->v[at + left + 1], above->v[at], below->v[at]});
        half->u[at] = flow.u;
        half->v[at] = flow.v;
    }
}

static void update_row(Row *ring, int y, bool odd, int vectors) {
    Row *row = ring_row(ring, y);
    const Row *above = ring_row(ring, y - 1), *below = ring_row(ring, y + 1);
    if (odd)
        update_half(&row->odd, &row->even, &above->odd, &below->odd, 0, vectors);
    else
        update_half(&row->even, &row->odd, &above->even, &below->even, -1, vectors);
}

// Columns [begin, end) of the tile, where `begin` is even.
static void store_row(const Row *restrict row, int begin, int end, FlowVector *restrict target) {
    for (int i = begin / 2; i < end / 2; i++) {
        target[2 * i].u = row->even.u[VECTOR + i];
        target[2 * i].v = row->even.v[VECTOR + i];
        target[2 * i + 1].u = row->odd.u[VECTOR + i];
        target[2 * i + 1].v = row->odd.v[VECTOR + i];
    }
    if (end % 2 == 1)
        target[end - 1] =
            (FlowVector){row->even.u[VECTOR + end / 2], row->even.v[VECTOR + end / 2]};
}

static void relax_tile(const RelaxPass *pass, HsflowSpan columns, HsflowSpan rows, Row *ring) {
    const int width = pass->columns.size, halves = 2 * pass->sweeps;
    const int count = min_int(TILE_COLUMNS, width - columns.origin);
    const int height = min_int(pass->rows.tile_size, pass->rows.size - rows.origin);
    const int keep_begin = rows.keep_begin - rows.origin, keep_end = rows.keep_end - rows.origin;
    memset(ring, 0, (size_t)min_int(RING_ROWS, height + 2) * sizeof *ring);
    for (int front = 0; front < height + halves; front++) {
        // The row after the last keeps old values, under links that are zero or in the halo.
        if (front < height)
            load_row(pass, pixel_index(columns.origin, rows.origin + front, width), count,
                     ring_row(ring, front), ring_row(ring, front - 1));
        for (int half = max_int(front - height, 0); half < min_int(front, halves); half++) {
            const int y = front - 1 - half, reach = halves - 1 - half;
            if (y >= keep_begin - reach && y < keep_end + reach) // it can still reach a kept row
                update_row(ring, y, (y + half) % 2 == 1, divide_up(count, 2 * VECTOR));
        }
        const int done = front - halves;
        if (done >= keep_begin && done < keep_end)
            store_row(ring_row(ring, done), columns.keep_begin - columns.origin,
                      columns.keep_end - columns.origin,
                      pass->target + pixel_index(columns.origin, rows.origin + done, width));
    }
}

static void relax_tiles(const void *context, size_t begin, size_t end, size_t worker) {
    const PassJob *job = context;
    const RelaxPass *pass = &job->pass;
    const int across = hsflow_tile_count(pass->columns);
    for (int index = (int)begin; index < (int)end; index++)
        relax_tile(pass, hsflow_span(pass->columns, index % across),
                   hsflow_span(pass->rows, index / across),
                   (Row *)(job->scratch + worker * RELAX_SCRATCH));
}

// Tiles are as tall as leaves each further thread a few. The result does not depend on them.
void CPU_STAGE(hsflow_relax)(Device *device, const RelaxJob *job) {
    enum { TILES_PER_THREAD = 3 };
    const HsflowAxis columns = {job->width, TILE_COLUMNS, HALO};
    const int threads = (int)device_worker_count(device), across = hsflow_tile_count(columns);
    const int bands = max_int(divide_up(TILES_PER_THREAD * (threads - 1), across), 1);
    const int tile_rows =
        max_int(round_up(divide_up(job->height, bands), 2) + 2 * HALO, MIN_TILE_ROWS);
    const HsflowAxis rows = {job->height, tile_rows, HALO};
    const int passes = divide_up(job->sweeps, HALO / 2);
    for (int index = 0; index < passes; index++) {
        const PassJob pass = {relax_pass(job, columns, rows, index, passes), job->scratch};
        thread_pool_run(device->pool, (size_t)across * (size_t)hsflow_tile_count(rows), 1,
                        relax_tiles, &pass);
    }
}
