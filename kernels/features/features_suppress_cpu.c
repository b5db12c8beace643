#include "kernels/features/suppress_math.h"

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

// The rows of cells are numbered through all levels.
static void suppress_rows(const void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    const FeaturesJob *job = context;
    for (size_t task = begin; task < end; task++) {
        int level = 0, row = (int)task;
        while (row >= job->grids[level].rows)
            row -= job->grids[level++].rows;
        suppress_row(job, level, row);
    }
}

void CPU_STAGE(features_suppress)(Device *device, const FeaturesJob *job) {
    size_t rows = 0;
    for (int level = 0; level < job->features.pyramid.count; level++) {
        rows += job->grids[level].rows;
        job->list_lengths[level] = 0;
    }
    thread_pool_run(device->pool, rows, ROWS_PER_TASK, suppress_rows, job);
}
