// A task takes a tile of any level, and filters each row down and then across.
#include "kernels/hsflow/robust/robust_stages.h"
#include "kernels/hsflow/robust/spline_math.h"
#include "kernels/shared/level_tiles.h"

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

TILING_FUNCTION tiling_of(const void *job, int level) {
    const PyramidLevel *source = &((const SharpenJob *)job)->source.levels[level];
    return (LevelTiling){source->width, source->height, TILE_COLUMNS, TILE_ROWS};
}

static void sharpen_tiles(const void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    const SharpenJob *job = context;
    for (int index = (int)begin; index < (int)end; index++) {
        const LevelTile tile = level_tiles_find(job, tiling_of, index);
        const PyramidLevel *level = &job->source.levels[tile.level];
        for (int y = tile.top; y < min_int(tile.top + TILE_ROWS, level->height); y++)
            sharpen_span(level, tile.left, y,
                         job->target.levels[tile.level].samples +
                             pixel_index(tile.left, y, level->width));
    }
}

void CPU_STAGE(hsflow_sharpen)(Device *device, const SharpenJob *job) {
    const int tiles = level_tiles_count(job, tiling_of, job->source.level_count);
    thread_pool_run(device->pool, (size_t)tiles, 1, sharpen_tiles, job);
}
