// Sweeps on tiles that fit the second-level cache. Even and odd columns are kept apart, so the
// pixels that are due lie side by side. All halves of a pass move down the tile together, each one
// row behind the one before, so that they meet in the first-level cache.
#include "kernels/hsflow/robust/relax_math.h"

#include <assert.h>
#include <string.h>

enum {
    TILE_COLUMNS = 128,
    TILE_ROWS = 148,
    HALF = TILE_COLUMNS / 2,
    VECTOR = 8,
};

// The even or the odd columns of a row. Pixels beyond the level are all zero and stay so.
typedef struct {
    float x[HALF], y[HALF], t[HALF], per_links[HALF], per_stiffness[HALF], down[HALF];
    float right[VECTOR + HALF], u[VECTOR + HALF + VECTOR],
        v[VECTOR + HALF + VECTOR]; // from VECTOR on
} HalfRow;

typedef struct {
    HalfRow rows[1 + TILE_ROWS + 1][2];
} Tile;

static_assert(sizeof(Tile) <= RELAX_SCRATCH * sizeof(float), "too little scratch");

typedef struct {
    RelaxPass pass;
    float *scratch;
} PassJob;

PORTABLE void split(const float *restrict source, int count, float *restrict even,
                    float *restrict odd) {
    for (int i = 0; i < count / 2; i++) {
        even[i] = source[2 * i];
        odd[i] = source[2 * i + 1];
    }
    if (count % 2 == 1)
        even[count / 2] = source[count - 1];
}

// `half` is a HalfRow within a Tile, of the given parity.
PORTABLE Around links_at(const HalfRow *half, int parity, int i) {
    const HalfRow *beside = parity ? half - 1 : half + 1;
    return (Around){beside->right[VECTOR + i - 1 + parity], half->right[VECTOR + i],
                    half[-2].down[i], half->down[i]};
}

static void load_row(const RelaxPass *pass, size_t start, int count, HalfRow *row) {
    const RobustSystem *system = &pass->system;
    memset(row, 0, 2 * sizeof *row);
    split(system->constraints.x + start, count, row[0].x, row[1].x);
    split(system->constraints.y + start, count, row[0].y, row[1].y);
    split(system->constraints.t + start, count, row[0].t, row[1].t);
    split(system->down_links + start, count, row[0].down, row[1].down);
    split(system->right_links + start, count, row[0].right + VECTOR, row[1].right + VECTOR);
    const FlowVector *restrict flows = pass->source + start;
    for (int i = 0; i < count / 2; i++) {
        row[0].u[VECTOR + i] = flows[2 * i].u;
        row[0].v[VECTOR + i] = flows[2 * i].v;
        row[1].u[VECTOR + i] = flows[2 * i + 1].u;
        row[1].v[VECTOR + i] = flows[2 * i + 1].v;
    }
    if (count % 2 == 1) {
        row[0].u[VECTOR + count / 2] = flows[count - 1].u;
        row[0].v[VECTOR + count / 2] = flows[count - 1].v;
    }
    UNROLLED
    for (int parity = 0; parity < 2; parity++) {
        HalfRow *half = row + parity;
        for (int i = 0; i < HALF; i++) {
            const RelaxTerms terms = relax_terms(
                (HsflowConstraint){half->x[i], half->y[i], half->t[i]}, links_at(half, parity, i));
            half->per_links[i] = terms.per_links;
            half->per_stiffness[i] = terms.per_stiffness;
        }
    }
}

// Inlined for each parity, so that the compiler sees that nothing written is read again.
PORTABLE void update_half(HalfRow *half, const int parity, int vectors) {
    const HalfRow *beside = parity ? half - 1 : half + 1, *above = half - 2, *below = half + 2;
    for (int i = 0; i < vectors * VECTOR; i++) {
        const int at = VECTOR + i, left = at - 1 + parity;
        const RelaxTerms terms = {
            {half->x[i], half->y[i], half->t[i]}, half->per_links[i], half->per_stiffness[i]};
        const FlowVector flow =
            relax_pixel(terms, links_at(half, parity, i), (FlowVector){half->u[at], half->v[at]},
                        (Around){beside->u[left], beside->u[left + 1], above->u[at], below->u[at]},
                        (Around){beside->v[left], beside->v[left + 1], above->v[at], below->v[at]});
        half->u[at] = flow.u;
        half->v[at] = flow.v;
    }
}

// Columns [begin, end) of the tile, where `begin` is even.
static void store_row(const HalfRow *restrict row, int begin, int end,
                      FlowVector *restrict target) {
    for (int i = begin / 2; i < end / 2; i++) {
        target[2 * i].u = row[0].u[VECTOR + i];
        target[2 * i].v = row[0].v[VECTOR + i];
        target[2 * i + 1].u = row[1].u[VECTOR + i];
        target[2 * i + 1].v = row[1].v[VECTOR + i];
    }
    if (end % 2 == 1)
        target[end - 1] = (FlowVector){row[0].u[VECTOR + end / 2], row[0].v[VECTOR + end / 2]};
}

static void relax_tile(const RelaxPass *pass, HsflowSpan columns, HsflowSpan rows, Tile *tile) {
    const int width = pass->columns.size, halves = 2 * pass->sweeps;
    const int count = min_int(TILE_COLUMNS, width - columns.origin),
              vectors = divide_up(count, 2 * VECTOR);
    const int height = min_int(TILE_ROWS, pass->rows.size - rows.origin);
    const int keep_begin = rows.keep_begin - rows.origin, keep_end = rows.keep_end - rows.origin;
    HalfRow *first = &tile->rows[1][0];
    memset(tile->rows[0], 0, sizeof tile->rows[0]);
    memset(tile->rows[1 + height], 0, sizeof tile->rows[0]);
    for (int front = 0; front < height + halves; front++) {
        if (front < height)
            load_row(pass, pixel_index(columns.origin, rows.origin + front, width), count,
                     first + 2 * front);
        for (int half = max_int(front - height, 0); half < min_int(front, halves); half++) {
            // Only rows that can still reach the kept ones.
            const int y = front - 1 - half, reach = halves - 1 - half;
            if (y < keep_begin - reach || y >= keep_end + reach)
                continue;
            if ((y + half) % 2 == 0)
                update_half(first + 2 * y, 0, vectors);
            else
                update_half(first + 2 * y + 1, 1, vectors);
        }
        const int done = front - halves;
        if (done >= keep_begin && done < keep_end)
            store_row(first + 2 * done, columns.keep_begin - columns.origin,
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
                   (Tile *)(job->scratch + worker * RELAX_SCRATCH));
}

void CPU_STAGE(hsflow_relax)(Device *device, const RelaxJob *job) {
    const HsflowAxis columns = {job->width, TILE_COLUMNS, RELAX_HALO},
                     rows = {job->height, TILE_ROWS, RELAX_HALO};
    const size_t tiles = (size_t)hsflow_tile_count(columns) * (size_t)hsflow_tile_count(rows);
    for (int index = 0; index < relax_pass_count(job, columns, rows); index++) {
        const PassJob pass = {relax_pass(job, columns, rows, index), job->scratch};
        thread_pool_run(device->pool, tiles, 1, relax_tiles, &pass);
    }
}
