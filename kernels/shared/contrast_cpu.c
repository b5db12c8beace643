// A task takes one tile with a margin of two radii, and blurs it across and down, twice.
#include "kernels/shared/contrast.h"
#include "kernels/shared/level_tiles.h"
#include "kernels/shared/rows_cpu.h"

enum {
    TILE_COLUMNS = 224,
    TILE_ROWS = 64,
    STRIDE = TILE_COLUMNS + 4 * CONTRAST_MAX_RADIUS + 8, // no power of two, for the cache's sake
    REGION_ROWS = TILE_ROWS + 4 * CONTRAST_MAX_RADIUS,
};

// Inlined for each radius, so that the taps unroll and the rows vectorise.
PORTABLE void normalise_tile(const ContrastJob *job, LevelTile tile, const int radius) {
    const PyramidLevel *source = &job->source.levels[tile.level];
    const ContrastFilter filter = job->filter;
    const int columns = min_int(TILE_COLUMNS, source->width - tile.left);
    const int rows = min_int(TILE_ROWS, source->height - tile.top);
    float samples[REGION_ROWS * STRIDE], across[REGION_ROWS * STRIDE], squares[STRIDE];
    for (int y = 0; y < rows + 4 * radius; y++) {
        const int row = clamp_int(tile.top + y - 2 * radius, 0, source->height - 1);
        copy_span_clamped(samples + y * STRIDE,
                          source->samples + pixel_index(0, row, source->width), source->width,
                          tile.left - 2 * radius, columns + 4 * radius, 1);
        for (int i = y * STRIDE; i < y * STRIDE + columns + 2 * radius; i++)
            across[i] = contrast_blur(filter.weights, radius, samples + i + radius, 1);
    }
    // The detail replaces the samples, and its blur a row of `across` that is no longer needed.
    for (int y = 0; y < rows + 2 * radius; y++) {
        const int centre = (y + radius) * STRIDE;
        for (int x = 0; x < columns + 2 * radius; x++) {
            float *detail = &samples[centre + radius + x];
            *detail -= contrast_blur(filter.weights, radius, across + centre + x, STRIDE);
            squares[x] = *detail * *detail;
        }
        for (int x = 0; x < columns; x++)
            across[y * STRIDE + x] = contrast_blur(filter.weights, radius, squares + x + radius, 1);
    }
    for (int y = 0; y < rows; y++) {
        const float *detail = samples + (y + 2 * radius) * STRIDE + 2 * radius;
        float *restrict target = job->target.levels[tile.level].samples +
                                 pixel_index(tile.left, tile.top + y, source->width);
        for (int x = 0; x < columns; x++) {
            const float variance =
                contrast_blur(filter.weights, radius, across + (y + radius) * STRIDE + x, STRIDE);
            target[x] = detail[x] / sqrtf(variance + filter.noise_variance);
        }
    }
}

TILING_FUNCTION tiling_of(const void *job, int level) {
    const PyramidLevel *source = &((const ContrastJob *)job)->source.levels[level];
    return (LevelTiling){source->width, source->height, TILE_COLUMNS, TILE_ROWS};
}

static void normalise_tiles(const void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    const ContrastJob *job = context;
    for (int index = (int)begin; index < (int)end; index++) {
        const LevelTile tile = level_tiles_find(job, tiling_of, index);
        if (job->filter.radius == 4)
            normalise_tile(job, tile, 4);
        else if (job->filter.radius == 6)
            normalise_tile(job, tile, 6);
        else
            normalise_tile(job, tile, CONTRAST_MAX_RADIUS);
    }
}

void CPU_STAGE(contrast_normalise)(Device *device, const ContrastJob *job) {
    const int tiles = level_tiles_count(job, tiling_of, job->source.level_count);
    thread_pool_run(device->pool, (size_t)tiles, 1, normalise_tiles, job);
}
