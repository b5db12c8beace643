// The census of both views, and the left view's grey levels.
#include "kernels/sgm/spans_cpu.h"

enum {
    TILE_COLUMNS = 256,
    TILE_ROWS = 16,
    PADDED_COLUMNS = TILE_COLUMNS + 2 * CENSUS_MAX_REACH_X,
    PADDED_ROWS = TILE_ROWS + 2 * CENSUS_MAX_REACH_Y,
};

typedef struct {
    int left, top, width, height;
    float samples[PADDED_ROWS][PADDED_COLUMNS];
} Tile;

static void load_tile(const SgmMatchJob *job, const void *view, Tile *tile) {
    const SgmViews views = job->views;
    const int first_x = tile->left - CENSUS_MAX_REACH_X;
    const int begin = max_int(0, -first_x), end = min_int(PADDED_COLUMNS, job->width - first_x);
    for (int row = 0; row < tile->height + 2 * CENSUS_MAX_REACH_Y; row++) {
        const int y = clamp_int(tile->top + row - CENSUS_MAX_REACH_Y, 0, job->height - 1);
        float *samples = tile->samples[row];
        for (int i = begin; i < end; i++)
            samples[i] = view_sample(&views, view, first_x + i, y);
        for (int i = 0; i < begin; i++)
            samples[i] = samples[begin];
        for (int i = end; i < PADDED_COLUMNS; i++)
            samples[i] = samples[end - 1];
    }
}

PORTABLE void describe_row_as(SgmCensus census, const Tile *tile, int row,
                              uint32_t *restrict words) {
    const float *centres = &tile->samples[row + CENSUS_MAX_REACH_Y][CENSUS_MAX_REACH_X];
    for (int x = 0; x < TILE_COLUMNS; x++)
        words[x] = census_word(census, centres + x, PADDED_COLUMNS);
}

static void describe_row(SgmCensus census, const Tile *tile, int row, uint32_t *restrict words) {
    if (census == SGM_CENSUS_5X5)
        describe_row_as(SGM_CENSUS_5X5, tile, row, words);
    else if (census == SGM_CENSUS_5X5_GRADIENT)
        describe_row_as(SGM_CENSUS_5X5_GRADIENT, tile, row, words);
    else
        describe_row_as(SGM_CENSUS_SYMMETRIC_9X7, tile, row, words);
}

static void store_left(const SgmMatchJob *job, const Tile *tile, int row, const uint32_t *words) {
    const size_t start = pixel_index(tile->left, tile->top + row, job->width);
    const float *samples = tile->samples[row + CENSUS_MAX_REACH_Y] + CENSUS_MAX_REACH_X;
    uint16_t *guide = job->cpu.guide + start;
    memcpy(job->cpu.left_census + start, words, (size_t)tile->width * sizeof *words);
    for (int x = 0; x < tile->width; x++)
        guide[x] = (uint16_t)grey_level(samples[x]);
    if (!job->views.mask)
        return;
    const uint8_t *mask = job->views.mask + start;
    for (int x = 0; x < tile->width; x++)
        guide[x] = mask[x] ? guide[x] : GREY_OFF_PATHS;
}

// A right pixel has entry `origin - min_disparity - x`. Those outside the row are never matched.
static void store_right(const SgmMatchJob *job, const Tile *tile, int row, const uint32_t *words) {
    const SgmCpuBuffers *cpu = &job->cpu;
    const int last = cpu->origin - job->params.min_disparity - tile->left;
    const int begin = max_int(0, last - tile->width + 1),
              end = min_int(cpu->right_stride, last + 1);
    uint32_t mirrored[TILE_COLUMNS];
    for (int i = begin; i < end; i++)
        mirrored[i - begin] = words[last - i];
    for (int p = 0; p < cpu->planes; p++) {
        uint8_t *plane = cpu->right_census +
                         pixel_index(0, (tile->top + row) * cpu->planes + p, cpu->right_stride);
        for (int i = begin; i < end; i++)
            plane[i] = mirrored[i - begin] >> 4 * p & 15;
    }
}

static void describe_rows(const void *context, size_t begin, size_t end, size_t worker) {
    const SgmMatchJob *job = context;
    const size_t row_bytes = pixel_index(0, job->cpu.planes, job->cpu.right_stride);
    (void)worker;
    memset(job->cpu.right_census + begin * row_bytes, 0, (end - begin) * row_bytes);
    Tile tile = {.top = (int)begin, .height = (int)(end - begin)};
    for (; tile.left < job->width; tile.left += TILE_COLUMNS) {
        tile.width = min_int(TILE_COLUMNS, job->width - tile.left);
        for (int right = 0; right < 2; right++) {
            load_tile(job, right ? job->views.right : job->views.left, &tile);
            for (int row = 0; row < tile.height; row++) {
                uint32_t words[TILE_COLUMNS];
                describe_row(job->params.census, &tile, row, words);
                (right ? store_right : store_left)(job, &tile, row, words);
            }
        }
    }
}

void CPU_STAGE(sgm_census)(Device *device, const SgmMatchJob *job) {
    thread_pool_run(device->pool, (size_t)job->height, TILE_ROWS, describe_rows, job);
}
