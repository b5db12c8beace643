// A task takes a band of one level. It scores every pixel without a branch, keeping three rows of
// scores, and finds the Harris response of their peaks while the samples are still in the cache.
#include "kernels/features/fast_math.h"
#include "kernels/features/flags_cpu.h"
#include "kernels/features/harris_math.h"
#include "kernels/features/ranking_math.h"
#include "kernels/shared/level_tiles.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

enum { BAND_CELLS = 4, BAND_ROWS = BAND_CELLS * CELL_SIDE, WINDOW_LANES = 8 };

// One lane for each column of the Harris window.
typedef float WindowRow __attribute__((vector_size(WINDOW_LANES * sizeof(float))));

static void score_row(const LevelSample *restrict row, ptrdiff_t stride, int begin, int end,
                      LevelSample *restrict scores) {
    for (int x = begin; x < end; x++) {
#define SAMPLE_AT(dx, dy) row[x + (dx) + (dy)*stride]
        const FastLanes ring[FAST_RING] = FAST_RING_OF(SAMPLE_AT);
#undef SAMPLE_AT
        scores[x] = fast_score(ring, row[x]);
    }
}

static void flag_peaks(const LevelSample *restrict above, const LevelSample *restrict scores,
                       const LevelSample *restrict below, int count, LevelSample threshold,
                       uint8_t *restrict flags) {
    for (int x = 0; x < count; x++)
        flags[x] = fast_is_peak(above + x, scores + x, below + x, threshold);
    memset(flags + count, 0, round_up(count, FLAGS_PER_WORD) - count);
}

static inline void load_window_row(const LevelSample *samples, WindowRow *row) {
#ifdef __AVX2__
    *row = _mm256_cvtepi32_ps(_mm256_cvtepi16_epi32(_mm_loadu_si128((const __m128i *)samples)));
#else
    for (int i = 0; i < WINDOW_LANES; i++)
        (*row)[i] = samples[i];
#endif
}

// The two halves of the Sobel kernels that lie along a row. Floats hold them exactly.
typedef struct {
    WindowRow difference, smoothed;
} SobelRow;

static inline void filter_row(const LevelSample *samples, SobelRow *row) {
    WindowRow left, middle, right;
    load_window_row(samples - 1, &left);
    load_window_row(samples, &middle);
    load_window_row(samples + 1, &right);
    row->difference = right - left;
    row->smoothed = (left + right) + (middle + middle);
}

static SlopeSums sum_slopes(const LevelSample *centre, ptrdiff_t stride, int window) {
    const LevelSample *first = centre - window / 2 * (stride + 1);
    WindowRow xx = {0}, xy = {0}, yy = {0};
    SobelRow above, at, below;
    filter_row(first - stride, &above);
    filter_row(first, &at);
    for (int y = 0; y < window; y++) {
        filter_row(first + (y + 1) * stride, &below);
        const WindowRow dx = (above.difference + below.difference) + 2 * at.difference;
        const WindowRow dy = below.smoothed - above.smoothed;
        xx += dx * dx;
        xy += dx * dy;
        yy += dy * dy;
        above = at;
        at = below;
    }
    SlopeSums sums = {0, 0, 0};
    for (int x = 0; x < FEATURES_MAX_WINDOW; x++) // a fixed count keeps the lanes in registers
        if (x < window)
            sums = (SlopeSums){sums.xx + xx[x], sums.xy + xy[x], sums.yy + yy[x]};
    return sums;
}

static void add_corner(const FeaturesJob *job, int level_index, int x, int y) {
    const FeatureLevel *level = &job->features.pyramid.levels[level_index];
    const CornerGrid *grid = &job->grids[level_index];
    const int window = job->params.harris_window;
    const SlopeSums sums =
        sum_slopes(level->samples + pixel_index(x, y, level->stride), level->stride, window);
    const size_t cell = pixel_index(x / CELL_SIDE, y / CELL_SIDE, grid->columns);
    const CornerKey key = corner_key(harris_response(sums, window, job->params.harris_k), x, y);
    if (!corner_is_masked(job, level_index, key))
        grid->keys[cell * CELL_CAPACITY + grid->counts[cell]++] = key;
}

static void scan_band(const FeaturesJob *job, int level_index, int band, LevelSample *scratch) {
    const FeatureLevel *level = &job->features.pyramid.levels[level_index];
    const CornerGrid *grid = &job->grids[level_index];
    const int cell_rows = min_int(BAND_CELLS, grid->rows - band * BAND_CELLS);
    memset(grid->counts + pixel_index(0, band * BAND_CELLS, grid->columns), 0,
           pixel_index(0, cell_rows, grid->columns));

    const int left = job->border, right = level->width - job->border;
    const int top = max_int(band * BAND_ROWS, job->border);
    const int bottom = min_int((band + 1) * BAND_ROWS, level->height - job->border);
    if (top >= bottom)
        return;
    uint8_t *flags = (uint8_t *)(scratch + pixel_index(0, 3, level->stride));
    for (int y = top - 1; y <= bottom; y++) {
        LevelSample *below = scratch + pixel_index(0, y % 3, level->stride);
        score_row(level->samples + pixel_index(0, y, level->stride), level->stride, left - 1,
                  right + 1, below);
        if (y <= top)
            continue;
        flag_peaks(scratch + pixel_index(left, (y - 2) % 3, level->stride),
                   scratch + pixel_index(left, (y - 1) % 3, level->stride), below + left,
                   right - left, (LevelSample)job->threshold, flags);
        for (int x = 0; x < right - left; x += FLAGS_PER_WORD)
            for (uint64_t bits = pack_flags(flags + x); bits != 0; bits &= bits - 1)
                add_corner(job, level_index, left + x + __builtin_ctzll(bits), y - 1);
    }
}

// In whole rows of cells.
TILING_FUNCTION tiling_of(const void *job, int level) {
    const CornerGrid *grid = &((const FeaturesJob *)job)->grids[level];
    return (LevelTiling){1, grid->rows, 1, BAND_CELLS};
}

static void scan_bands(const void *context, size_t begin, size_t end, size_t worker) {
    const FeaturesJob *job = context;
    for (size_t task = begin; task < end; task++) {
        const LevelTile band = level_tiles_find(job, tiling_of, (int)task);
        scan_band(job, band.level, band.top / BAND_CELLS, scratch_row(job, worker, 0));
    }
}

void CPU_STAGE(features_fast)(Device *device, const FeaturesJob *job) {
    const int bands = level_tiles_count(job, tiling_of, job->features.pyramid.count);
    thread_pool_run(device->pool, (size_t)bands, 1, scan_bands, job);
}
