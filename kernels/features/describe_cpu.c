// A point at a time. Sampling takes three loops, so that only the one that picks samples is scalar.
#include "kernels/features/blend_cpu.h"
#include "kernels/features/describe_math.h"

#include <stdlib.h>
#include <string.h>

enum { POINTS_PER_TASK = 128 };

typedef struct {
    const FeaturesJob *job;
    int columns[PATCH_AREA], rows[PATCH_AREA]; // of each sample, which makes one loop of two
} DescribeJob;

static void sample_patch(const DescribeJob *describe, const Keypoint *point,
                         LevelSample *restrict patch) {
    const FeaturePyramid *pyramid = &describe->job->features.pyramid;
    const FeatureLevel level = pyramid->levels[point->level];
    const PatchPose pose = patch_pose(pyramid, point);
    uint32_t uppers[PATCH_AREA], lowers[PATCH_AREA];
    int16_t across[PATCH_AREA], down[PATCH_AREA];
    for (int i = 0; i < PATCH_AREA; i++) {
        const PatchTap tap = patch_tap(&level, pose, describe->columns[i], describe->rows[i]);
        uppers[i] = tap.upper;
        lowers[i] = tap.lower;
        across[i] = lane_weight(tap.across);
        down[i] = lane_weight(tap.down);
    }
    LevelSample upper[2 * PATCH_AREA], lower[2 * PATCH_AREA];
#pragma GCC unroll 8
    for (int i = 0; i < PATCH_AREA; i++) {
        memcpy(&upper[2 * i], &level.samples[uppers[i]], 2 * sizeof *upper);
        memcpy(&lower[2 * i], &level.samples[lowers[i]], 2 * sizeof *lower);
    }
    for (int i = 0; i < PATCH_AREA; i++)
        patch[i] = blend_lanes(blend_lanes(upper[2 * i], upper[2 * i + 1], across[i]),
                               blend_lanes(lower[2 * i], lower[2 * i + 1], across[i]), down[i]);
}

static void describe_boxes(const LevelSample *restrict patch, const BoxTest *tests, size_t size,
                           uint8_t *restrict descriptor) {
    int sums[SUMS_SIDE * SUMS_SIDE];
    memset(sums, 0, SUMS_SIDE * sizeof *sums);
    for (int y = 0; y < PATCH_SIDE; y++) {
        int *row = sums + (y + 1) * SUMS_SIDE, in_row = 0;
        row[0] = 0;
#pragma GCC unroll 32
        for (int x = 0; x < PATCH_SIDE; x++) {
            in_row += patch[y * PATCH_SIDE + x];
            row[x + 1] = row[x + 1 - SUMS_SIDE] + in_row;
        }
    }
    const int mean = sums[COUNT_OF(sums) - 1] / PATCH_AREA;
    int distances = 0;
    for (int i = 0; i < PATCH_AREA; i++)
        distances += abs(patch[i] - mean);
    for (size_t i = 0; i < size; i++) {
        unsigned byte = 0;
        for (int bit = 0; bit < 8; bit++)
            byte |= (unsigned)box_test_holds(tests[8 * i + bit], sums, distances / PATCH_AREA)
                    << bit;
        descriptor[i] = (uint8_t)byte;
    }
}

// Gradients lie as the patch's samples do, so each bin takes one loop. Those that would span two
// rows are never used.
enum { GRADIENT_COUNT = SIFT_SIDE * PATCH_SIDE - 2 };

static void share_gradients(const LevelSample *restrict patch,
                            float shares[restrict SIFT_BINS][PATCH_AREA]) {
    const LevelSample *inner = patch + PATCH_SIDE + 1;
    for (int i = 0; i < GRADIENT_COUNT; i++) {
        const int dx = inner[i + 1] - inner[i - 1];
        const int dy = inner[i + PATCH_SIDE] - inner[i - PATCH_SIDE];
#pragma GCC unroll 8
        for (int bin = 0; bin < SIFT_BINS; bin++)
            shares[bin][i] = sift_share(dx, dy, bin);
    }
}

static void describe_gradients(const LevelSample *restrict patch, uint8_t *restrict descriptor) {
    float shares[SIFT_BINS][PATCH_AREA];
    share_gradients(patch, shares);
    int bins[SIFT_CELLS * SIFT_CELLS * SIFT_BINS], total = 0;
    for (int row = 0; row < SIFT_CELLS; row++) {
        float columns[SIFT_BINS][SIFT_SIDE] = {0};
        for (int y = sift_cell_begin(row); y < sift_cell_end(row); y++)
            for (int bin = 0; bin < SIFT_BINS; bin++)
#pragma GCC unroll 1 // or it is unrolled before it can be vectorised
                for (int x = 0; x < SIFT_SIDE; x++)
                    columns[bin][x] += sift_weight(row, y) * shares[bin][y * PATCH_SIDE + x];
        for (int column = 0; column < SIFT_CELLS; column++) {
            float cell[SIFT_BINS] = {0};
            for (int x = sift_cell_begin(column); x < sift_cell_end(column); x++)
                for (int bin = 0; bin < SIFT_BINS; bin++)
                    cell[bin] += sift_weight(column, x) * columns[bin][x];
            for (int bin = 0; bin < SIFT_BINS; bin++) {
                bins[(row * SIFT_CELLS + column) * SIFT_BINS + bin] = (int)cell[bin];
                total += (int)cell[bin];
            }
        }
    }
    for (size_t i = 0; i < COUNT_OF(bins); i++)
        descriptor[i] = sift_byte(bins[i], total);
}

static void describe_points(const void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    const DescribeJob *describe = context;
    const FeaturesJob *job = describe->job;
    const size_t size = features_descriptor_size(job->params.descriptor);
    for (size_t turn = begin; turn < end; turn++) {
        const size_t i = job->order[turn];
        LevelSample patch[PATCH_AREA];
        sample_patch(describe, &job->features.points[i], patch);
        if (job->params.descriptor == FEATURES_SIFT)
            describe_gradients(patch, job->features.descriptors + i * size);
        else
            describe_boxes(patch, job->box_tests, size, job->features.descriptors + i * size);
    }
}

void CPU_STAGE(features_describe)(Device *device, const FeaturesJob *job) {
    DescribeJob describe = {.job = job};
    for (int i = 0; i < PATCH_AREA; i++) {
        describe.columns[i] = i % PATCH_SIDE;
        describe.rows[i] = i / PATCH_SIDE;
    }
    thread_pool_run(device->pool, *job->features.count, POINTS_PER_TASK, describe_points,
                    &describe);
}
