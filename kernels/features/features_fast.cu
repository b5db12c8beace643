// One launch serves all levels. A block takes a 64x32 tile, which is whole cells, through shared
// memory: FAST scores for two pixels a thread, their peaks, and a Harris response for each peak.
#include "kernels/device/launch.cuh"
#include "kernels/features/fast_math.h"
#include "kernels/features/harris_math.h"
#include "kernels/features/ranking_math.h"
#include "kernels/shared/level_tiles.h"

namespace {

constexpr int THREADS = 192;
constexpr int CELLS_ACROSS = 4, CELLS_DOWN = 2;
constexpr int TILE_COLUMNS = CELLS_ACROSS * CELL_SIDE, TILE_ROWS = CELLS_DOWN * CELL_SIDE;
constexpr int HALO = FAST_RADIUS + 1;
constexpr int SAMPLE_COLUMNS = TILE_COLUMNS + 2 * HALO, SAMPLE_ROWS = TILE_ROWS + 2 * HALO;
constexpr int SCORE_COLUMNS = TILE_COLUMNS + 2, SCORE_ROWS = TILE_ROWS + 2;
static_assert(FEATURES_MAX_WINDOW / 2 + 1 <= HALO, "the Harris window lies within the halo");

struct Tile {
    union {
        LevelSample samples[SAMPLE_ROWS][SAMPLE_COLUMNS];
        FastLanes sample_pairs[SAMPLE_ROWS][SAMPLE_COLUMNS / 2];
        uint2 sample_fours[SAMPLE_ROWS][SAMPLE_COLUMNS / 4];
    };
    FastLanes score_pairs[SCORE_ROWS][SCORE_COLUMNS / 2];
    uchar2 peaks[TILE_COLUMNS * TILE_ROWS / 4];
    int peak_count;
    int cell_counts[CELLS_DOWN][CELLS_ACROSS];
};

// In cells.
TILING_FUNCTION tiling_of(const void *job, int level) {
    const CornerGrid &grid = static_cast<const FeaturesJob *>(job)->grids[level];
    return {grid.columns, grid.rows, CELLS_ACROSS, CELLS_DOWN};
}

// What stands in for samples outside the level reaches no corner within the border.
__device__ void load_samples(Tile &tile, const FeatureLevel &level, int2 origin) {
    constexpr int ACROSS = SAMPLE_COLUMNS / 4;
#pragma unroll
    for (int first = 0; first < ACROSS * SAMPLE_ROWS; first += THREADS) {
        const unsigned i = first + threadIdx.x;
        const int four = i % ACROSS, row = i / ACROSS;
        const int x = clamp_int(origin.x - HALO + 4 * four, 0, level.stride - 4);
        const int y = clamp_int(origin.y - HALO + row, 0, level.height - 1);
        if (row < SAMPLE_ROWS)
            tile.sample_fours[row][four] = __ldg(
                reinterpret_cast<const uint2 *>(level.samples + pixel_index(x, y, level.stride)));
    }
}

// The samples `x` and `x + 1` along from `pairs`.
__device__ __forceinline__ FastLanes pair_at(const FastLanes *pairs, int x) {
    return x % 2 == 0 ? pairs[x / 2] : __funnelshift_r(pairs[x / 2], pairs[x / 2 + 1], 16);
}

__device__ void score_pixels(Tile &tile) {
    constexpr int ACROSS = SCORE_COLUMNS / 2;
    for (unsigned i = threadIdx.x; i < ACROSS * SCORE_ROWS; i += THREADS) {
        const int pair = i % ACROSS, row = i / ACROSS;
#define PAIR_AT(dx, dy)                                                                            \
    pair_at(&tile.sample_pairs[row + FAST_RADIUS + (dy)][pair], FAST_RADIUS + (dx))
        const FastLanes ring[FAST_RING] = FAST_RING_OF(PAIR_AT);
        tile.score_pairs[row][pair] = fast_score(ring, PAIR_AT(0, 0));
#undef PAIR_AT
    }
}

// A thread looks at 2x2 pixels, of which one at most is a peak.
__device__ void list_peaks(Tile &tile, const FeaturesJob &job, const FeatureLevel &level,
                           int2 origin) {
    constexpr int ACROSS = TILE_COLUMNS / 2;
    for (unsigned i = threadIdx.x; i < ACROSS * TILE_ROWS / 2; i += THREADS) {
        const int left = i % ACROSS * 2, top = i / ACROSS * 2;
        LevelSample scores[4][4];
        for (int y = 0; y < 4; y++)
            for (int x = 0; x < 4; x++)
                scores[y][x] = static_cast<LevelSample>(
                    tile.score_pairs[top + y][left / 2 + x / 2] >> 16 * (x % 2));
        int peak = -1;
        for (int k = 0; k < 4; k++) {
            const int x = k % 2 + 1, y = k / 2 + 1;
            if (fast_is_peak(&scores[y - 1][x], &scores[y][x], &scores[y + 1][x],
                             static_cast<LevelSample>(job.threshold)))
                peak = k;
        }
        if (peak < 0)
            continue;
        const int x = left + peak % 2, y = top + peak / 2;
        if (origin.x + x >= job.border && origin.x + x < level.width - job.border &&
            origin.y + y >= job.border && origin.y + y < level.height - job.border)
            tile.peaks[atomicAdd(&tile.peak_count, 1)] = make_uchar2(x, y);
    }
}

// The two halves of the Sobel kernels that lie along a row.
struct SobelRow {
    int difference, smoothed;
};

__device__ __forceinline__ SobelRow filter_row(const LevelSample *at) {
    return {at[1] - at[-1], at[-1] + 2 * at[0] + at[1]};
}

__device__ SlopeSums sum_slopes(const Tile &tile, uchar2 peak, int window) {
    const int left = HALO + peak.x - window / 2, top = HALO + peak.y - window / 2;
    SlopeSums sums = {0, 0, 0};
    for (int x = left; x < left + window; x++) {
        SlopeSums column = {0, 0, 0};
        SobelRow above = filter_row(&tile.samples[top - 1][x]);
        SobelRow at = filter_row(&tile.samples[top][x]);
#pragma unroll
        for (int y = 0; y < FEATURES_MAX_WINDOW; y++) {
            if (y == window)
                break;
            const SobelRow below = filter_row(&tile.samples[top + y + 1][x]);
            const float dx = above.difference + 2 * at.difference + below.difference;
            const float dy = below.smoothed - above.smoothed;
            column = {column.xx + dx * dx, column.xy + dx * dy, column.yy + dy * dy};
            above = at;
            at = below;
        }
        sums = {sums.xx + column.xx, sums.xy + column.xy, sums.yy + column.yy};
    }
    return sums;
}

__device__ void store_corners(Tile &tile, const FeaturesJob &job, int level, int2 origin) {
    const FeaturesParams &params = job.params;
    const CornerGrid &grid = job.grids[level];
    for (int i = threadIdx.x; i < tile.peak_count; i += THREADS) {
        const uchar2 peak = tile.peaks[i];
        const int x = origin.x + peak.x, y = origin.y + peak.y;
        const SlopeSums sums = sum_slopes(tile, peak, params.harris_window);
        const CornerKey key =
            corner_key(harris_response(sums, params.harris_window, params.harris_k), x, y);
        if (corner_is_masked(&job, level, key))
            continue;
        const size_t cell = pixel_index(x / CELL_SIDE, y / CELL_SIDE, grid.columns);
        const int place = atomicAdd(&tile.cell_counts[peak.y / CELL_SIDE][peak.x / CELL_SIDE], 1);
        grid.keys[cell * CELL_CAPACITY + place] = key;
    }
}

__global__ void __launch_bounds__(THREADS) find_corners(const __grid_constant__ FeaturesJob job) {
    __shared__ Tile tile;
    const LevelTile cells = level_tiles_find(&job, tiling_of, blockIdx.x);
    const int level_index = cells.level;
    const FeatureLevel &level = job.features.pyramid.levels[level_index];
    const CornerGrid &grid = job.grids[level_index];
    const int2 origin = make_int2(cells.left * CELL_SIDE, cells.top * CELL_SIDE);
    const int cell_x = threadIdx.x % CELLS_ACROSS, cell_y = threadIdx.x / CELLS_ACROSS;

    if (cell_y < CELLS_DOWN)
        tile.cell_counts[cell_y][cell_x] = 0;
    if (threadIdx.x == 0)
        tile.peak_count = 0;
    load_samples(tile, level, origin);
    __syncthreads();
    score_pixels(tile);
    __syncthreads();
    list_peaks(tile, job, level, origin);
    __syncthreads();
    store_corners(tile, job, level_index, origin);
    __syncthreads();
    const int column = origin.x / CELL_SIDE + cell_x, row = origin.y / CELL_SIDE + cell_y;
    if (cell_y < CELLS_DOWN && column < grid.columns && row < grid.rows)
        grid.counts[pixel_index(column, row, grid.columns)] = tile.cell_counts[cell_y][cell_x];
}

} // namespace

void features_fast_cuda(Device *device, const FeaturesJob *job) {
    const int tiles = level_tiles_count(job, tiling_of, job->features.pyramid.count);
    launch(device, find_corners, {dim3(tiles), dim3(THREADS)}, *job);
}
