// A task takes a tile through all candidates, so the costs and the bests stay in the cache.
#include "kernels/hsflow/robust/choose_math.h"
#include "kernels/shared/rows_cpu.h"

enum {
    MARGIN = CHOOSE_RADIUS,
    STRIDE = 168,
    TILE_COLUMNS = STRIDE - 2 * MARGIN,
    TILE_ROWS = 32,
};

typedef struct {
    int left, top, columns, rows;
    float costs[(TILE_ROWS + 2 * MARGIN) * STRIDE];
    float vectors[2 * STRIDE]; // of one row
    float best_costs[TILE_ROWS][STRIDE];
    int best_indices[TILE_ROWS][STRIDE];
} Tile;

// The costs of the tile's columns and their margin, in the level's row `y`.
PORTABLE void cost_row(const ChooseJob *job, Tile *tile, Candidate candidate, bool own, int y,
                       float *restrict costs) {
    const int width = job->splines.width, height = job->splines.height;
    const int first = max_int(tile->left - MARGIN, 0);
    const int count = min_int(tile->left + tile->columns + MARGIN, width) - first;
    const int skipped = first - (tile->left - MARGIN);
    const FlowVector *source =
        job->source + pixel_index(0, clamp_int(y + candidate.y, 0, height - 1), width);
    const float *restrict earlier = job->splines.earlier + pixel_index(first, y, width);
    const float *restrict later = job->splines.later;
    const float outside = candidate_outside_cost(job, candidate);
    float *restrict vectors = tile->vectors;
    copy_span_clamped(vectors, (const float *)source, width, first + candidate.x, count, 2);
    for (int i = 0; i < count; i++) {
        const FlowVector flow =
            flow_sum((FlowVector){vectors[2 * i], vectors[2 * i + 1]}, candidate.change);
        costs[skipped + i] =
            pixel_cost(later, width, height, first + i, y, earlier[i], flow, outside, own);
    }
    for (int i = skipped - 1; i >= 0; i--)
        costs[i] = costs[i + 1];
    for (int i = skipped + count; i < tile->columns + 2 * MARGIN; i++)
        costs[i] = costs[i - 1];
}

static void try_candidate(const ChooseJob *job, Tile *tile, int index) {
    const Candidate candidate = candidate_at(job, index);
    const float handicap = candidate_handicap(candidate);
    const int columns = tile->columns;
    for (int row = 0; row < tile->rows + 2 * MARGIN; row++) {
        const int y = clamp_int(tile->top + row - MARGIN, 0, job->splines.height - 1);
        if (is_own(candidate))
            cost_row(job, tile, candidate, true, y, tile->costs + row * STRIDE);
        else
            cost_row(job, tile, candidate, false, y, tile->costs + row * STRIDE);
    }
    for (int row = 0; row < tile->rows; row++) {
        float sums[STRIDE];
        for (int x = 0; x < columns + 2 * MARGIN; x++)
            sums[x] = window_sum(tile->costs + row * STRIDE + x, STRIDE);
        for (int x = 0; x < columns; x++) {
            const float cost = window_sum(sums + x, 1) + handicap, best = tile->best_costs[row][x];
            // The indices rise, so a maximum selects, and vectorises.
            tile->best_indices[row][x] =
                max_int(tile->best_indices[row][x], cost < best ? index : 0);
            tile->best_costs[row][x] = lesser(cost, best);
        }
    }
}

static void choose_tile(const ChooseJob *job, Tile *tile) {
    Candidate candidates[CHOOSE_MAX_CANDIDATES];
    for (int row = 0; row < tile->rows; row++) {
        for (int x = 0; x < STRIDE; x++) {
            tile->best_costs[row][x] = INFINITY;
            tile->best_indices[row][x] = 0;
        }
    }
    for (int index = 0; index < candidate_count(job); index++) {
        candidates[index] = candidate_at(job, index);
        try_candidate(job, tile, index);
    }
    for (int row = 0; row < tile->rows; row++) {
        const int y = tile->top + row;
        FlowVector *restrict target = job->target + pixel_index(tile->left, y, job->splines.width);
        for (int x = 0; x < tile->columns; x++)
            target[x] =
                candidate_vector(job, candidates[tile->best_indices[row][x]], tile->left + x, y);
    }
}

static void choose_tiles(const void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    const ChooseJob job = *(const ChooseJob *)context;
    const int width = job.splines.width, across = divide_up(width, TILE_COLUMNS);
    Tile tile = {0};
    for (int index = (int)begin; index < (int)end; index++) {
        tile.left = index % across * TILE_COLUMNS;
        tile.top = index / across * TILE_ROWS;
        tile.columns = min_int(TILE_COLUMNS, width - tile.left);
        tile.rows = min_int(TILE_ROWS, job.splines.height - tile.top);
        choose_tile(&job, &tile);
    }
}

void CPU_STAGE(hsflow_choose)(Device *device, const ChooseJob *job) {
    const int tiles =
        divide_up(job->splines.width, TILE_COLUMNS) * divide_up(job->splines.height, TILE_ROWS);
    thread_pool_run(device->pool, (size_t)tiles, 1, choose_tiles, job);
}
