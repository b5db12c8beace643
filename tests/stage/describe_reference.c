#include "tests/stage/describe_reference.h"

typedef double Patch[PATCH_SIDE][PATCH_SIDE];

static double within(double position, int side) {
    return fmin(fmax(position, 0), side - 1);
}

static double grey_at(const FeatureLevel *level, double x, double y) {
    x = within(x, level->width);
    y = within(y, level->height);
    double sum = 0;
    for (int row = (int)y; row <= (int)ceil(y); row++)
        for (int column = (int)x; column <= (int)ceil(x); column++)
            sum += (1 - fabs(x - column)) * (1 - fabs(y - row)) *
                   level->samples[pixel_index(column, row, level->stride)];
    return sum / LEVEL_GREY_STEP;
}

static void sample_patch(const FeaturePyramid *pyramid, const Keypoint *point, Patch patch) {
    const FeatureLevel *level = &pyramid->levels[point->level];
    const double scale_x = (double)pyramid->levels[0].width / level->width;
    const double scale_y = (double)pyramid->levels[0].height / level->height;
    const double x = within((point->x + 0.5) / scale_x - 0.5, level->width);
    const double y = within((point->y + 0.5) / scale_y - 0.5, level->height);
    const double step = round(16 * point->size / ((scale_x + scale_y) / 2)) / 16 / PATCH_SIDE;
    const double cosine = cos(point->angle * M_PI / 180), sine = sin(point->angle * M_PI / 180);
    for (int row = 0; row < PATCH_SIDE; row++) {
        for (int column = 0; column < PATCH_SIDE; column++) {
            const double u = (column - 9.5) * step, v = (row - 9.5) * step;
            patch[row][column] =
                grey_at(level, x + u * cosine - v * sine, y + u * sine + v * cosine);
        }
    }
}

static double box_mean(Patch patch, int left, int top, int side) {
    double sum = 0;
    for (int y = top; y < top + side; y++)
        for (int x = left; x < left + side; x++)
            sum += patch[y][x];
    return sum / (side * side);
}

static double cell_weight(int cell, int at) {
    const double from_centre = at - 9.5;
    return fmax(1 - fabs(from_centre / 4 - (cell - 1.5)), 0) *
           (1 - from_centre * from_centre / 200);
}

// By the law of sines, each gradient is split between the directions on either side of it.
static void find_sift(Patch patch, double *sift) {
    const double eighth = M_PI / 4;
    double total = 0;
    for (int y = 1; y < PATCH_SIDE - 1; y++) {
        for (int x = 1; x < PATCH_SIDE - 1; x++) {
            const double dx = patch[y][x + 1] - patch[y][x - 1];
            const double dy = patch[y + 1][x] - patch[y - 1][x];
            const double turn = atan2(dy, dx) / eighth + 8, past = turn - floor(turn);
            for (int side = 0; side < 2; side++) {
                const double share = hypot(dx, dy) * sin((side ? past : 1 - past) * eighth);
                for (int cell = 0; cell < 16; cell++) {
                    const double part = share * cell_weight(cell / 4, y) * cell_weight(cell % 4, x);
                    sift[8 * cell + ((int)turn + side) % 8] += part;
                    total += part;
                }
            }
        }
    }
    for (int i = 0; i < SIFT_LENGTH && total > 0; i++)
        sift[i] = fmin(512 * sqrt(sift[i] / total), 255);
}

PlainDescriptors reference_descriptors(const FeaturePyramid *pyramid, const Keypoint *point) {
    PlainDescriptors plain = {0};
    Patch patch;
    sample_patch(pyramid, point, patch);
    const double mean = box_mean(patch, 0, 0, PATCH_SIDE);
    for (int y = 0; y < PATCH_SIDE; y++)
        for (int x = 0; x < PATCH_SIDE; x++)
            plain.contrast += fabs(patch[y][x] - mean) / (PATCH_SIDE * PATCH_SIDE);
    for (int i = 0; i < BOX_TEST_COUNT; i++) {
        const BoxPair pair = BOX_PAIRS[i];
        plain.margins[i] = box_mean(patch, pair.first_x, pair.first_y, pair.side) -
                           box_mean(patch, pair.second_x, pair.second_y, pair.side) -
                           plain.contrast * pair.threshold / (16 * pair.side * pair.side);
    }
    find_sift(patch, plain.sift);
    return plain;
}
