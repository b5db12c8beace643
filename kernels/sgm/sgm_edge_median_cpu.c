// The edge-aware median, a tile at a time.
#include "kernels/sgm/edge_median_math.h"

enum {
    TILE_COLUMNS = 128,
    TILE_ROWS = 24,
    PADDED_COLUMNS = TILE_COLUMNS + 2 * EDGE_REACH,
    PADDED_ROWS = TILE_ROWS + 2 * EDGE_REACH,
};

typedef struct {
    float disparity[PADDED_ROWS * PADDED_COLUMNS], grey[PADDED_ROWS * PADDED_COLUMNS];
} Tile;

PORTABLE void load_tile(SgmFilterJob job, bool deep, int left, int top, Tile *restrict tile) {
    job.views.deep = deep; // as a constant, so that the loop vectorises
    for (int i = 0; i < PADDED_ROWS * PADDED_COLUMNS; i++) {
        tile->disparity[i] = SGM_UNKNOWN;
        tile->grey[i] = EDGE_NO_GREY;
    }
    const int right = min_int(job.width, left + PADDED_COLUMNS),
              bottom = min_int(job.height, top + PADDED_ROWS);
    for (int y = max_int(0, top); y < bottom; y++) {
        for (int x = max_int(0, left); x < right; x++) {
            const ptrdiff_t i = (ptrdiff_t)(y - top) * PADDED_COLUMNS + x - left;
            edge_load(&job, x, y, &tile->disparity[i], &tile->grey[i]);
        }
    }
}

PORTABLE EdgeWindow window_at(const Tile *tile, int column, int row) {
    const int centre = (row + EDGE_REACH) * PADDED_COLUMNS + column + EDGE_REACH;
    return (EdgeWindow){tile->disparity + centre, tile->grey + centre, PADDED_COLUMNS};
}

static void filter_rows(const void *context, size_t begin, size_t end, size_t worker) {
    const SgmFilterJob *job = context;
    const int top = (int)begin;
    (void)worker;
    Tile tile;
    for (int left = 0; left < job->width; left += TILE_COLUMNS) {
        if (job->views.deep)
            load_tile(*job, true, left - EDGE_REACH, top - EDGE_REACH, &tile);
        else
            load_tile(*job, false, left - EDGE_REACH, top - EDGE_REACH, &tile);
        for (int row = 0; row < (int)(end - begin); row++) {
            int outliers[TILE_COLUMNS];
            for (int column = 0; column < TILE_COLUMNS; column++)
                outliers[column] = is_outlier(window_at(&tile, column, row));
            for (int column = 0; column < min_int(TILE_COLUMNS, job->width - left); column++)
                edge_store(job, pixel_index(left + column, top + row, job->width),
                           window_at(&tile, column, row), outliers[column]);
        }
    }
}

void CPU_STAGE(sgm_edge_median)(Device *device, const SgmFilterJob *job) {
    thread_pool_run(device->pool, (size_t)job->height, TILE_ROWS, filter_rows, job);
}
