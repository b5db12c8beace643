// The levels in fixed point: their samples, and places between them. The descriptors rest on this,
// so what it computes must not change.
#pragma once

#include "kernels/features/features.h"

PORTABLE LevelSample sample_from_deep(float grey) {
    const float low_cut = grey > 0 ? grey : 0;
    // NOLINTNEXTLINE(bugprone-incorrect-roundings): it is not negative, and this vectorises
    return (LevelSample)((low_cut < 255 ? low_cut : 255) * LEVEL_GREY_STEP + 0.5f);
}

// Where the pixel centres of a level lie along one axis of a larger one, with 32 fraction bits.
typedef struct {
    uint64_t first, step;
} Resampling;

enum { BLEND_BITS = 8, BLEND_ONE = 1 << BLEND_BITS };

PORTABLE Resampling resampling_between(int larger, int smaller) {
    const uint64_t one = (uint64_t)1 << 32, half_weight = one >> (BLEND_BITS + 1);
    const uint64_t step = one * (uint64_t)larger / (uint64_t)smaller;
    const Resampling resampling = {(step - one) / 2 + half_weight, step};
    return resampling;
}

// The first of the two samples to blend. The second is past the end only where it has no weight.
PORTABLE int resampling_index(Resampling resampling, int at) {
    return (int)((resampling.first + resampling.step * (uint64_t)at) >> 32);
}

PORTABLE int resampling_weight(Resampling resampling, int at) {
    const uint32_t fraction = (uint32_t)resampling.first + (uint32_t)resampling.step * (uint32_t)at;
    return (int)(fraction >> (32 - BLEND_BITS));
}

PORTABLE LevelSample blend_samples(int first, int second, int weight) {
    return (LevelSample)(first + (((second - first) * weight + BLEND_ONE / 2) >> BLEND_BITS));
}

// The row nearest to `y`.
PORTABLE const LevelSample *level_row(const FeatureLevel *level, int y) {
    return level->samples + pixel_index(0, clamp_int(y, 0, level->height - 1), level->stride);
}

// Pixels of the frame to one of the level, as the mean of both axes.
PORTABLE float level_scale(const FeaturePyramid *pyramid, int level) {
    const FeatureLevel *levels = pyramid->levels;
    return ((float)levels[0].width / (float)levels[level].width +
            (float)levels[0].height / (float)levels[level].height) /
           2;
}

// A position in a level, with BLEND_BITS fraction bits.
typedef struct {
    int x, y;
} LevelPlace;

PORTABLE LevelPlace keypoint_place(const Keypoint *point) {
    const int per_shift = BLEND_ONE / SHIFTS_PER_PIXEL;
    const LevelPlace place = {point->column * BLEND_ONE + point->shift_x * per_shift,
                              point->row * BLEND_ONE + point->shift_y * per_shift};
    return place;
}
