// A task takes a tile of one level, narrow enough for its few rows of greys, sums and responses to
// stay in the first cache.
#include "kernels/features/flags_cpu.h"
#include "kernels/features/harris_math.h"
#include "kernels/features/ranking_math.h"
#include "kernels/shared/level_tiles.h"

enum {
    TILE_COLUMNS = 15 * CELL_SIDE,
    TILE_ROWS = 8 * CELL_SIDE,
    VECTOR = 8, // rows are worked to a multiple of this, which LEVEL_PADDING allows
    SAMPLES_PER_LINE = 64 / sizeof(LevelSample),
    PITCH = TILE_COLUMNS + 2 * VECTOR,
};
_Static_assert(PITCH % FLAGS_PER_WORD == 0, "flags are read a word at a time");

typedef struct {
    _Alignas(64) float xx[PITCH], xy[PITCH], yy[PITCH];
} SumsRow;

// The latest rows of each step, at their y modulo the array's length.
typedef struct {
    SumsRow products[FEATURES_MAX_WINDOW], columns;
    float greys[3][PITCH], responses[3][PITCH];
} Rows;

static inline void widen_row(const LevelSample *restrict samples, int count,
                             float *restrict greys) {
    for (int x = 0; x < count; x++)
        greys[x] = samples[x];
}

// Floats hold the Sobel slopes exactly. Both use the differences along the diagonals.
static inline void multiply_slopes(const float *above, const float *at, const float *below,
                                   int count, SumsRow *restrict products) {
    for (int x = 0; x < count; x++) {
        const float falling = below[x + 2] - above[x], rising = above[x + 2] - below[x];
        const float dx = (falling + rising) + 2 * (at[x + 2] - at[x]);
        const float dy = (falling - rising) + 2 * (below[x + 1] - above[x + 1]);
        products->xx[x] = dx * dx;
        products->xy[x] = dx * dy;
        products->yy[x] = dy * dy;
    }
}

PORTABLE SlopeSums sums_at(const SumsRow *row, int x) {
    return (SlopeSums){row->xx[x], row->xy[x], row->yy[x]};
}

PORTABLE SlopeSums add_weighted(SlopeSums sums, float weight, SlopeSums more) {
    return (SlopeSums){sums.xx + weight * more.xx, sums.xy + weight * more.xy,
                       sums.yy + weight * more.yy};
}

PORTABLE void sum_columns(const SumsRow *products, int top, int window, int count,
                          SumsRow *restrict columns) {
    const SumsRow *rows[FEATURES_MAX_WINDOW];
    for (int tap = 0; tap < window; tap++)
        rows[tap] = &products[(top + tap) % window];
    for (int x = 0; x < count; x++) {
        SlopeSums sums = sums_at(rows[0], x);
#pragma GCC unroll 8
        for (int tap = 1; tap < window; tap++)
            sums = add_weighted(sums, binomial_weight(window, tap), sums_at(rows[tap], x));
        columns->xx[x] = sums.xx;
        columns->xy[x] = sums.xy;
        columns->yy[x] = sums.yy;
    }
}

PORTABLE void find_responses(const SumsRow *columns, int window, float k, int count,
                             float *restrict responses) {
    for (int x = 0; x < count; x++) {
        SlopeSums sums = sums_at(columns, x);
#pragma GCC unroll 8
        for (int tap = 1; tap < window; tap++)
            sums = add_weighted(sums, binomial_weight(window, tap), sums_at(columns, x + tap));
        responses[x] = binomial_response(sums, window, k);
    }
}

// The rows of responses start a pixel before `left`.
static void add_peaks(const FeaturesJob *job, int level, const Rows *rows, int left, int width,
                      int y) {
    const CornerGrid *grid = &job->grids[level];
    const float *above = rows->responses[(y - 1) % 3] + 1, *at = rows->responses[y % 3] + 1;
    const float *below = rows->responses[(y + 1) % 3] + 1, least = job->least_response;
    uint8_t flags[PITCH];
    for (int x = 0; x < width; x++)
        flags[x] = harris_is_peak(above + x, at + x, below + x, least);
    memset(flags + width, 0, PITCH - width);
    for (int first = 0; first < width; first += FLAGS_PER_WORD) {
        for (uint64_t bits = pack_flags(flags + first); bits != 0; bits &= bits - 1) {
            const int x = first + __builtin_ctzll(bits);
            const CornerKey key = corner_key(at[x], left + x, y);
            *corner_shift(grid, key) = harris_shift(above + x, at + x, below + x);
            const size_t cell = pixel_index((left + x) / CELL_SIDE, y / CELL_SIDE, grid->columns);
            if (!corner_is_masked(job, level, key))
                grid->keys[cell * CELL_CAPACITY + grid->counts[cell]++] = key;
        }
    }
}

typedef struct {
    int level, left, top, right, bottom;
} Tile;

// Inlined once for each window, whose weights then are constants.
PORTABLE void scan_tile(const FeaturesJob *job, Tile tile, int window) {
    const FeatureLevel *level = &job->features.pyramid.levels[tile.level];
    const int half = window / 2, width = tile.right - tile.left;
    const int count = round_up(width + 2 + 2 * half, VECTOR), first = tile.top - half - 2;
    Rows rows;
    for (int y = first; y < tile.bottom + half + 2; y++) {
        for (int x = 0; x < count; x += SAMPLES_PER_LINE) // the CPU foresees no short rows
            __builtin_prefetch(level_row(level, y + 2) + tile.left + x);
        widen_row(level->samples + pixel_index(tile.left - half - 2, y, level->stride),
                  count + VECTOR, rows.greys[y % 3]);
        if (y < first + 2)
            continue;
        multiply_slopes(rows.greys[(y - 2) % 3], rows.greys[(y - 1) % 3], rows.greys[y % 3], count,
                        &rows.products[(y - 1) % window]);
        const int middle = y - 1 - half;
        if (middle < tile.top - 1)
            continue;
        sum_columns(rows.products, middle - half, window, count, &rows.columns);
        find_responses(&rows.columns, window, job->params.harris_k, width + 2,
                       rows.responses[middle % 3]);
        if (middle > tile.top)
            add_peaks(job, tile.level, &rows, tile.left, width, middle - 1);
    }
}

TILING_FUNCTION tiling_of(const void *job, int level) {
    const FeatureLevel *scanned = &((const FeaturesJob *)job)->features.pyramid.levels[level];
    return (LevelTiling){scanned->width, scanned->height, TILE_COLUMNS, TILE_ROWS};
}

// Cut to the border.
static Tile find_tile(const FeaturesJob *job, size_t index) {
    const LevelTile tile = level_tiles_find(job, tiling_of, (int)index);
    const FeatureLevel *level = &job->features.pyramid.levels[tile.level];
    return (Tile){tile.level, max_int(tile.left, job->border), max_int(tile.top, job->border),
                  min_int(tile.left + TILE_COLUMNS, level->width - job->border),
                  min_int(tile.top + TILE_ROWS, level->height - job->border)};
}

static void scan_tiles(const void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    const FeaturesJob *job = context;
    for (size_t index = begin; index < end; index++) {
        const Tile tile = find_tile(job, index);
        if (tile.left >= tile.right || tile.top >= tile.bottom)
            continue;
        if (job->params.harris_window == 3)
            scan_tile(job, tile, 3);
        else if (job->params.harris_window == 5)
            scan_tile(job, tile, 5);
        else
            scan_tile(job, tile, FEATURES_MAX_WINDOW);
    }
}

void CPU_STAGE(features_harris)(Device *device, const FeaturesJob *job) {
    for (int level = 0; level < job->features.pyramid.count; level++) {
        const CornerGrid *grid = &job->grids[level];
        memset(grid->counts, 0, pixel_index(0, grid->rows, grid->columns));
    }
    const int tiles = level_tiles_count(job, tiling_of, job->features.pyramid.count);
    thread_pool_run(device->pool, (size_t)tiles, 1, scan_tiles, job);
}
