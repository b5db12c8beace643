#include "kernels/hsflow/robust/robust_stages.h"
#include "kernels/hsflow/robust/spline_math.h"
#include "kernels/shared/pyramid_tiles.h"

enum { TILE_COLUMNS = 2048, TILE_ROWS = 16 };

static void sharpen_span(const PyramidLevel *level, int left, int y, float *restrict target) {
    const int count = min_int(TILE_COLUMNS, level->width - left);
    const float *row = level->samples + pixel_index(left, y, level->width);
    const float *above = y > 0 ? row - level->width : row;
    const float *below = y < level->height - 1 ? row + level->width : row;
    const int before = left > 0 ? -1 : 0, after = left + count < level->width ? count : count - 1;
    float columns[1 + TILE_COLUMNS + 1];
    columns[0] = spline_sharpen(above[before], row[before], below[before]);
    for (int x = 0; x < count; x++)
        columns[1 + x] = spline_sharpen(above[x], row[x], below[x]);
    columns[1 + count] = spline_sharpen(above[after], row[after], below[after]);
    for (int x = 0; x < count; x++)
        target[x] = spline_sharpen(columns[x], columns[x + 1], columns[x + 2]);
}

static void sharpen_tiles(const void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    const SharpenJob *job = context;
    for (int index = (int)begin; index < (int)end; index++) {
        const PyramidTile tile = pyramid_find_tile(&job->source, TILE_COLUMNS, TILE_ROWS, index);
        const PyramidLevel *level = &job->source.levels[tile.level];
        for (int y = tile.top; y < min_int(tile.top + TILE_ROWS, level->height); y++)
            sharpen_span(level, tile.left, y,
                         job->target.levels[tile.level].samples +
                             pixel_index(tile.left, y, level->width));
    }
}

void CPU_STAGE(hsflow_sharpen)(Device *device, const SharpenJob *job) {
    thread_pool_run(device->pool,
                    (size_t)pyramid_count_tiles(&job->source, TILE_COLUMNS, TILE_ROWS), 1,
                    sharpen_tiles, job);
}
