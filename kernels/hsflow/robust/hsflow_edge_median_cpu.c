// A task copies a tile and the diamond's reach around it into an array per quantity.
#include "kernels/hsflow/robust/edge_median_math.h"

enum {
    TILE_COLUMNS = 128,
    TILE_ROWS = 64,
    STRIDE = TILE_COLUMNS + 2 * DIAMOND_REACH,
    CELLS = STRIDE * (TILE_ROWS + 2 * DIAMOND_REACH),
};

static void filter_tile(const EdgeMedianJob *job, int left, int top) {
    const int columns = min_int(TILE_COLUMNS, job->fields.width - left);
    const int rows = min_int(TILE_ROWS, job->fields.height - top);
    float u[CELLS], v[CELLS], grey[CELLS], trust[CELLS];
    for (int y = 0; y < rows + 2 * DIAMOND_REACH; y++)
        for (int x = 0, i = y * STRIDE; x < columns + 2 * DIAMOND_REACH; x++, i++)
            edge_median_load(job, left + x - DIAMOND_REACH, top + y - DIAMOND_REACH, u + i, v + i,
                             grey + i, trust + i);
    for (int y = 0; y < rows; y++) {
        FlowVector *restrict target =
            job->fields.target + pixel_index(left, top + y, job->fields.width);
        for (int x = 0; x < columns; x++) {
            const int i = (y + DIAMOND_REACH) * STRIDE + DIAMOND_REACH + x;
            const FlowVector median =
                edge_median_at((Diamond){u + i, v + i, grey + i, trust + i, STRIDE});
            target[x].u = median.u;
            target[x].v = median.v;
        }
    }
}

static void filter_tiles(const void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    const EdgeMedianJob job = *(const EdgeMedianJob *)context;
    const int across = divide_up(job.fields.width, TILE_COLUMNS);
    for (int index = (int)begin; index < (int)end; index++)
        filter_tile(&job, index % across * TILE_COLUMNS, index / across * TILE_ROWS);
}

void CPU_STAGE(hsflow_edge_median)(Device *device, const EdgeMedianJob *job) {
    const int tiles =
        divide_up(job->fields.width, TILE_COLUMNS) * divide_up(job->fields.height, TILE_ROWS);
    thread_pool_run(device->pool, (size_t)tiles, 1, filter_tiles, job);
}
