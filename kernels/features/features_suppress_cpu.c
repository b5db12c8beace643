// A task takes rows of cells, and appends their survivors to the level's list in batches.
#include "kernels/features/suppress_math.h"
#include "kernels/shared/level_tiles.h"

enum { ROWS_PER_TASK = 2, BATCH_CAPACITY = 8 * CELL_CAPACITY };

static void append_batch(const FeaturesJob *job, int level, const CornerKey *keys, uint32_t count) {
    const uint32_t first = __atomic_fetch_add(&job->list_lengths[level], count, __ATOMIC_RELAXED);
    memcpy(job->lists[level].keys + first, keys, count * sizeof *keys);
}

static void suppress_row(const FeaturesJob *job, int level, int row) {
    const CornerGrid grid = job->grids[level];
    CornerKey batch[BATCH_CAPACITY];
    uint32_t count = 0;
    for (int column = 0; column < grid.columns; column++) {
        const size_t cell = pixel_index(column, row, grid.columns);
        if (row + 2 < grid.rows) // cells lie too far apart for the CPU to foresee
            __builtin_prefetch(grid.keys + (cell + 2 * grid.columns) * CELL_CAPACITY);
        for (int i = 0; i < grid.counts[cell]; i++) {
            batch[count] = grid.keys[cell * CELL_CAPACITY + i];
            count += corner_survives(&grid, batch[count], job->params.radius);
        }
        if (count > BATCH_CAPACITY - CELL_CAPACITY || column == grid.columns - 1) {
            append_batch(job, level, batch, count);
            count = 0;
        }
    }
}

// In whole rows of cells.
TILING_FUNCTION tiling_of(const void *job, int level) {
    return (LevelTiling){1, ((const FeaturesJob *)job)->grids[level].rows, 1, 1};
}

static void suppress_rows(const void *job, size_t begin, size_t end, size_t worker) {
    (void)worker;
    for (size_t task = begin; task < end; task++) {
        const LevelTile row = level_tiles_find(job, tiling_of, (int)task);
        suppress_row(job, row.level, row.top);
    }
}

void CPU_STAGE(features_suppress)(Device *device, const FeaturesJob *job) {
    const int levels = job->features.pyramid.count,
              rows = level_tiles_count(job, tiling_of, levels);
    memset(job->list_lengths, 0, (size_t)levels * sizeof *job->list_lengths);
    thread_pool_run(device->pool, (size_t)rows, ROWS_PER_TASK, suppress_rows, job);
}
