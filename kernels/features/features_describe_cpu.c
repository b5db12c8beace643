// Sampling takes three loops, so that only the one that picks samples is scalar. Box tests read the
// same places in every patch, so they take a batch of points with a vector lane for each.
#include "kernels/features/blend_cpu.h"
#include "kernels/features/describe_math.h"
#include "kernels/features/orient_cpu.h"

#include <stdlib.h>
#include <string.h>

enum { BATCH = 8, POINTS_PER_TASK = 16 * BATCH, WORD_BITS = 32 };

#define SIGN_BIT 0x80000000u

typedef struct {
    const FeaturesJob *job;
    int columns[PATCH_AREA], rows[PATCH_AREA]; // of each sample, which makes one loop of two
} DescribeJob;

static void sample_patch(const DescribeJob *describe, FeatureLevel level, PatchPose pose,
                         LevelSample *restrict patch) {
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

// The poses are long chains of operations, which overlap in a loop of their own.
static void sample_patches(const DescribeJob *describe, const uint32_t *indices, size_t count,
                           LevelSample patches[BATCH][PATCH_AREA]) {
    const Features *features = &describe->job->features;
    PatchPose poses[BATCH];
    for (size_t i = 0; i < count; i++)
        poses[i] = patch_pose(&features->pyramid, &features->points[indices[i]]);
    for (size_t i = 0; i < count; i++)
        sample_patch(describe, features->pyramid.levels[features->points[indices[i]].level],
                     poses[i], patches[i]);
}

typedef int Lanes __attribute__((vector_size(BATCH * sizeof(int))));
typedef uint32_t LaneWords __attribute__((vector_size(BATCH * sizeof(uint32_t))));

typedef struct {
    Lanes sums[SUMS_SIDE * SUMS_SIDE], contrasts;
} BoxBatch;

static void integrate_patches(LevelSample patches[restrict BATCH][PATCH_AREA],
                              BoxBatch *restrict batch) {
    LevelSample samples[PATCH_AREA * BATCH];
    for (int i = 0; i < PATCH_AREA; i++)
        for (int lane = 0; lane < BATCH; lane++)
            samples[i * BATCH + lane] = patches[lane][i];
    memset(batch->sums, 0, SUMS_SIDE * sizeof *batch->sums);
    for (int y = 0; y < PATCH_SIDE; y++) {
        int widened[PATCH_SIDE * BATCH];
        for (int i = 0; i < PATCH_SIDE * BATCH; i++)
            widened[i] = samples[y * PATCH_SIDE * BATCH + i];
        Lanes *row = &batch->sums[(y + 1) * SUMS_SIDE], in_row = {0}, sample;
        row[0] = in_row;
        for (int x = 0; x < PATCH_SIDE; x++) {
            memcpy(&sample, widened + x * BATCH, sizeof sample);
            in_row += sample;
            row[x + 1] = row[x + 1 - SUMS_SIDE] + in_row;
        }
    }
    for (int lane = 0; lane < BATCH; lane++) {
        const int mean = batch->sums[COUNT_OF(batch->sums) - 1][lane] / PATCH_AREA;
        int distances = 0;
        for (int i = 0; i < PATCH_AREA; i++)
            distances += abs(patches[lane][i] - mean);
        batch->contrasts[lane] = distances / PATCH_AREA;
    }
}

static void describe_boxes(const FeaturesJob *job, LevelSample patches[BATCH][PATCH_AREA],
                           const uint32_t *indices, size_t count) {
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "bit 0 is in the first byte");
    const size_t size = features_descriptor_size(job->params.descriptor);
    BoxBatch batch;
    integrate_patches(patches, &batch);
    const BoxTest *test = job->box_tests;
    for (size_t byte = 0; byte < size; byte += sizeof(uint32_t)) {
        LaneWords words = {0};
        for (int bit = 0; bit < WORD_BITS; bit++, test++)
            words = words >> 1 |
                    ((LaneWords)BOX_SHORTFALL(*test, batch.sums, batch.contrasts) & SIGN_BIT);
        for (size_t lane = 0; lane < count; lane++) {
            const uint32_t word = words[lane];
            memcpy(job->features.descriptors + indices[lane] * size + byte, &word, sizeof word);
        }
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
    _Alignas(64) LevelSample patches[BATCH][PATCH_AREA] = {0};
    for (size_t first = begin; first < end; first += BATCH) {
        const uint32_t *indices = job->order + first;
        const size_t count = end - first < BATCH ? end - first : BATCH;
        if (job->orients)
            CPU_STAGE(features_orient_some)(job, indices, count);
        sample_patches(describe, indices, count, patches);
        if (job->params.descriptor == FEATURES_SIFT)
            for (size_t i = 0; i < count; i++)
                describe_gradients(patches[i], job->features.descriptors + indices[i] * size);
        else
            describe_boxes(job, patches, indices, count);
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
