// How both back ends rank corners: their keys, and each level's share of the count.
#pragma once

#include "kernels/features/features_math.h"
#include "kernels/features/features_stages.h"

#include <string.h>

#define FLOAT_SIGN_BIT 0x80000000u

// The high word rises with the response; the low word falls in reading order.
PORTABLE CornerKey corner_key(float response, int x, int y) {
    uint32_t bits;
    memcpy(&bits, &response, sizeof bits);
    const uint32_t strength = bits & FLOAT_SIGN_BIT ? ~bits : bits | FLOAT_SIGN_BIT;
    return (CornerKey)strength << 32 | (uint32_t) ~((uint32_t)y << 16 | (uint32_t)x);
}

PORTABLE uint32_t corner_strength(CornerKey key) {
    return (uint32_t)(key >> 32);
}

PORTABLE float corner_response(CornerKey key) {
    const uint32_t strength = corner_strength(key);
    const uint32_t bits = strength & FLOAT_SIGN_BIT ? strength & ~FLOAT_SIGN_BIT : ~strength;
    float response;
    memcpy(&response, &bits, sizeof response);
    return response;
}

PORTABLE int corner_x(CornerKey key) {
    return (uint16_t)~key;
}

PORTABLE int corner_y(CornerKey key) {
    return (uint16_t)(~key >> 16);
}

// No two corners touch, so 2x2 pixels share a place.
PORTABLE CornerShift *corner_shift(const CornerGrid *grid, CornerKey key) {
    return grid->shifts +
           pixel_index(corner_x(key) / 2, corner_y(key) / 2, grid->columns * (CELL_SIDE / 2));
}

PORTABLE uint32_t min_count(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

PORTABLE uint64_t level_weight(const FeatureLevel *level) {
    return (uint64_t)level->width + (uint64_t)level->height;
}

// Shares the count among the levels by the length of their sides, as responses alone would favour
// one scale. What a level cannot fill passes to the finer ones, and from the finest back up.
// Returns the total.
PORTABLE uint32_t share_count(const FeaturesJob *job, uint32_t *shares) {
    const FeaturePyramid *pyramid = &job->features.pyramid;
    uint32_t unshared = job->features.capacity;
    uint64_t weight_left = 0;
    for (int level = 0; level < pyramid->count; level++)
        weight_left += level_weight(&pyramid->levels[level]);
    for (int level = pyramid->count - 1; level >= 0; level--) {
        const uint64_t weight = level_weight(&pyramid->levels[level]);
        // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): it includes this level, which has pixels
        const uint32_t fair = (uint32_t)(unshared * weight / weight_left);
        shares[level] = min_count(fair, job->list_lengths[level]);
        unshared -= shares[level];
        weight_left -= weight;
    }
    for (int level = 0; level < pyramid->count; level++) {
        const uint32_t extra = min_count(unshared, job->list_lengths[level] - shares[level]);
        shares[level] += extra;
        unshared -= extra;
    }
    return job->features.capacity - unshared;
}

// A level spans the frame from edge to edge, and those lie half a pixel outside the first centres.
PORTABLE Keypoint corner_to_keypoint(const FeaturesJob *job, int level, CornerKey key) {
    const FeatureLevel *levels = job->features.pyramid.levels;
    const float scale_x = (float)levels[0].width / (float)levels[level].width;
    const float scale_y = (float)levels[0].height / (float)levels[level].height;
    Keypoint point;
    point.column = (uint16_t)corner_x(key);
    point.row = (uint16_t)corner_y(key);
    point.shift_x = point.shift_y = 0;
    if (job->grids[level].shifts) {
        const CornerShift shift = *corner_shift(&job->grids[level], key);
        // NOLINTBEGIN(bugprone-signed-char-misuse,cert-str34-c): these are numbers, not characters
        point.shift_x = shift.x;
        point.shift_y = shift.y;
        // NOLINTEND(bugprone-signed-char-misuse,cert-str34-c)
    }
    point.level = level;
    const LevelPlace place = keypoint_place(&point);
    point.x = ((float)place.x / BLEND_ONE + 0.5f) * scale_x - 0.5f;
    point.y = ((float)place.y / BLEND_ONE + 0.5f) * scale_y - 0.5f;
    point.size = (float)job->params.patch * level_scale(&job->features.pyramid, level);
    point.angle = 0;
    point.response = corner_response(key);
    return point;
}

PORTABLE bool corner_is_masked(const FeaturesJob *job, int level, CornerKey key) {
    if (!job->mask)
        return false;
    const Keypoint point = corner_to_keypoint(job, level, key);
    return !job->mask[pixel_index((int)rintf(point.x), (int)rintf(point.y), job->frame.width)];
}
