#include "kernels/features/features_math.h"
#include "kernels/features/features_stages.h"

#include <string.h>

#ifdef __AVX2__
#include <immintrin.h>
#endif

enum { ROWS_PER_TASK = 32 };

typedef struct {
    const FeaturesJob *job;
    const FeatureLevel *from, *to;
} ShrinkJob;

static void import_rows(const void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    const FeaturesJob *job = context;
    const FeatureLevel level = job->features.pyramid.levels[0];
    for (size_t y = begin; y < end; y++) {
        LevelSample *restrict row = level.samples + y * level.stride;
        if (job->frame.deep) {
            const float *restrict greys = (const float *)job->frame.samples + y * level.width;
            for (int x = 0; x < level.width; x++)
                row[x] = sample_from_deep(greys[x]);
        } else {
            const uint8_t *restrict greys = (const uint8_t *)job->frame.samples + y * level.width;
            for (int x = 0; x < level.width; x++)
                row[x] = (LevelSample)(greys[x] * LEVEL_GREY_STEP);
        }
    }
}

// blend_samples() for a weight in 32768ths, in the form that compilers turn into one rounding
// multiplication of 16-bit lanes.
static inline LevelSample blend_lanes(LevelSample first, LevelSample second, int16_t weight) {
    const int16_t difference = (int16_t)(second - first);
    return (LevelSample)(first + (int16_t)(((difference * weight >> 14) + 1) >> 1));
}

static int16_t lane_weight(Resampling resampling, int at) {
    return (int16_t)(resampling_weight(resampling, at) << (15 - BLEND_BITS));
}

static void blend_rows(const LevelSample *restrict upper, const LevelSample *restrict lower,
                       int16_t weight, int width, LevelSample *restrict blended) {
#ifdef __AVX2__ // GCC misses that form where the weight is the same in all lanes
    for (int x = 0; x < width; x += sizeof(__m256i) / sizeof *blended) {
        const __m256i first = _mm256_loadu_si256((const __m256i *)(upper + x));
        const __m256i second = _mm256_loadu_si256((const __m256i *)(lower + x));
        const __m256i step =
            _mm256_mulhrs_epi16(_mm256_sub_epi16(second, first), _mm256_set1_epi16(weight));
        _mm256_storeu_si256((__m256i *)(blended + x), _mm256_add_epi16(first, step));
    }
#else
    for (int x = 0; x < width; x++)
        blended[x] = blend_lanes(upper[x], lower[x], weight);
#endif
    blended[width] = 0;
}

// Picking the pairs first leaves a loop that vectorises.
static void blend_columns(const LevelSample *restrict row, const uint16_t *restrict indices,
                          const int16_t *restrict weights, int width, LevelSample *restrict pairs,
                          LevelSample *restrict blended) {
#pragma GCC unroll 8
    for (int x = 0; x < width; x++)
        memcpy(&pairs[2 * x], &row[indices[x]], 2 * sizeof *pairs);
    for (int x = 0; x < width; x++)
        blended[x] = blend_lanes(pairs[2 * x], pairs[2 * x + 1], weights[x]);
}

static void shrink_rows(const void *context, size_t begin, size_t end, size_t worker) {
    const ShrinkJob *shrink = context;
    const FeatureLevel *from = shrink->from, *to = shrink->to;
    LevelSample *row = scratch_row(shrink->job, worker, 0);
    uint16_t *indices = (uint16_t *)scratch_row(shrink->job, worker, 1);
    int16_t *weights = scratch_row(shrink->job, worker, 2);
    LevelSample *pairs = scratch_row(shrink->job, worker, 3); // two rows long
    const Resampling across = resampling_between(from->width, to->width);
    const Resampling down = resampling_between(from->height, to->height);
    for (int x = 0; x < to->width; x++) {
        indices[x] = (uint16_t)resampling_index(across, x);
        weights[x] = lane_weight(across, x);
    }
    for (int y = (int)begin; y < (int)end; y++) {
        const int upper = resampling_index(down, y), lower = min_int(upper + 1, from->height - 1);
        blend_rows(from->samples + pixel_index(0, upper, from->stride),
                   from->samples + pixel_index(0, lower, from->stride), lane_weight(down, y),
                   from->width, row);
        blend_columns(row, indices, weights, to->width, pairs,
                      to->samples + pixel_index(0, y, to->stride));
    }
}

void CPU_STAGE(features_levels)(Device *device, const FeaturesJob *job) {
    const FeatureLevel *levels = job->features.pyramid.levels;
    thread_pool_run(device->pool, levels[0].height, ROWS_PER_TASK, import_rows, job);
    for (int i = 1; i < job->features.pyramid.count; i++) {
        const ShrinkJob shrink = {job, &levels[i - 1], &levels[i]};
        thread_pool_run(device->pool, levels[i].height, ROWS_PER_TASK, shrink_rows, &shrink);
    }
}
