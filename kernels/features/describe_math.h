// The descriptors' maths, for both back ends. Each descriptor is made from the point's patch: a
// square grid of samples from its level, as wide as its size and turned by its angle.
// A descriptor's name promises its bytes, so nothing here may change what it computes.
#pragma once

#include "kernels/features/features_math.h"
#include "kernels/features/features_stages.h"

enum { PATCH_AREA = PATCH_SIDE * PATCH_SIDE };

// Half the step from a sample to the next in its row has STEP_BITS more bits than a LevelPlace.
enum { STEP_BITS = 6, MAX_DIAMETER = 8192 };

typedef struct {
    LevelPlace centre;
    int half_step_x, half_step_y;
} PatchPose;

// The sine's Taylor series, good to 2e-7 up to a right angle. The libraries' sinf() differ between
// back ends.
PORTABLE float sine_of_hundredths(int angle) {
    const float x = (float)angle * (3.14159265f / 18000);
    float series = 1;
    for (int power = 11; power > 1; power -= 2)
        series = 1 - x * x * series * (1 / (float)(power * (power - 1)));
    return x * series;
}

// Rounds the angle and the size no finer than tables give them, so that a point read back from a
// table gets the same descriptor.
PORTABLE PatchPose patch_pose(const FeaturePyramid *pyramid, const Keypoint *point) {
    const int right_angle = 9000, angle = (int)rint((double)point->angle * 100);
    const float diameter = fminf(point->size / level_scale(pyramid, point->level), MAX_DIAMETER);
    const float half_step =
        rintf(16 * diameter) * ((float)(BLEND_ONE << STEP_BITS) / (16 * 2 * PATCH_SIDE));
    const int sine = (int)rintf(half_step * sine_of_hundredths(angle % right_angle));
    const int cosine =
        (int)rintf(half_step * sine_of_hundredths(right_angle - angle % right_angle));
    const int turns = angle / right_angle, sign = turns & 2 ? -1 : 1;
    const PatchPose pose = {keypoint_place(point), sign * (turns & 1 ? -sine : cosine),
                            sign * (turns & 1 ? cosine : sine)};
    return pose;
}

// The four samples of a level around one of a patch. Those that have no weight may be unset.
typedef struct {
    uint32_t upper, lower; // where the two pairs start
    int across, down;
} PatchTap;

// Beyond the level its edge repeats.
PORTABLE PatchTap patch_tap(const FeatureLevel *level, PatchPose pose, int column, int row) {
    const int u = 2 * column - (PATCH_SIDE - 1), v = 2 * row - (PATCH_SIDE - 1);
    const int half = 1 << (STEP_BITS - 1);
    const int dx = (u * pose.half_step_x - v * pose.half_step_y + half) >> STEP_BITS;
    const int dy = (u * pose.half_step_y + v * pose.half_step_x + half) >> STEP_BITS;
    const int x = clamp_int(pose.centre.x + dx, 0, (level->width - 1) * BLEND_ONE);
    const int y = clamp_int(pose.centre.y + dy, 0, (level->height - 1) * BLEND_ONE);
    const int upper = (y >> BLEND_BITS) * level->stride + (x >> BLEND_BITS);
    const int down = y & (BLEND_ONE - 1);
    const PatchTap tap = {(uint32_t)upper, (uint32_t)(upper + (down > 0 ? level->stride : 0)),
                          x & (BLEND_ONE - 1), down};
    return tap;
}

#define BOX_SUM(corner, side)                                                                      \
    ((corner)[(side) * (SUMS_SIDE + 1)] - (corner)[(side)*SUMS_SIDE] - (corner)[side] + (corner)[0])

// Negative where a BoxTest's bit is set. It serves ints and vectors of them. `sums` is the patch's
// integral image, and `contrast` its samples' mean distance from their mean: thresholds that follow
// it make the bits blind to gain as well as to offset.
#define BOX_SHORTFALL(test, sums, contrast)                                                        \
    ((int)(test).threshold * (contrast) -                                                          \
     (int)BOX_THRESHOLD_UNIT * (BOX_SUM((sums) + (test).first, (test).side) -                      \
                                BOX_SUM((sums) + (test).second, (test).side)))

// SIFT takes a gradient at each inner sample of the patch. For the same bits everywhere, a bin is
// summed down each column, and then the columns from left to right.
enum { SIFT_CELLS = 4, SIFT_BINS = 8, SIFT_SIDE = PATCH_SIDE - 2, SIFT_CELL_STEP = 4 };

// A cell takes the gradients in [sift_cell_begin(), sift_cell_end()) along either axis.
PORTABLE int sift_cell_begin(int cell) {
    return max_int(cell * SIFT_CELL_STEP - 1, 0);
}

PORTABLE int sift_cell_end(int cell) {
    return min_int((cell + 2) * SIFT_CELL_STEP - 1, SIFT_SIDE);
}

// A tent that ends at the next cells' centres, under a parabola that fades the patch's rim.
PORTABLE float sift_weight(int cell, int at) {
    const int from_patch = 2 * at - (SIFT_SIDE - 1);
    const int from_cell = from_patch - (2 * cell - (SIFT_CELLS - 1)) * SIFT_CELL_STEP;
    const int tent = 2 * SIFT_CELL_STEP - max_int(from_cell, -from_cell);
    return (float)(tent * (800 - from_patch * from_patch)) / 2048;
}

// A gradient is the sum of two vectors along the bins' directions on either side of it. This is
// the length of the one along `bin`, which counts eighths of a turn from the x axis towards y.
PORTABLE float sift_share(int dx, int dy, int bin) {
    const int x = bin & 4 ? -dx : dx, y = bin & 4 ? -dy : dy;
    const int along = bin & 2 ? y : x, aside = bin & 2 ? -x : y;
    return bin & 1 ? 1.41421356f * (float)max_int(min_int(along, aside), 0)
                   : (float)max_int(along - max_int(aside, -aside), 0);
}

// RootSIFT, with a Euclidean length of 512. `total` is the sum of all bins.
PORTABLE uint8_t sift_byte(int bin, int total) {
    return (uint8_t)min_int((int)rintf(512 * sqrtf((float)bin / (float)max_int(total, 1))), 255);
}
