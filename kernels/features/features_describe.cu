// A warp to a point, whose patch it samples into shared memory. Then a lane takes a row or a column
// of the patch, and at last one box test in 32 or one bin in each row of cells.
#include "kernels/features/describe_math.h"
#include "kernels/features/point_warps.cuh"

namespace {

// The lanes sample 4x8 tiles, which touch few cache lines at any angle.
constexpr int TILE_COLUMNS = 4, SAMPLES_PER_LANE = (PATCH_AREA + WARP_SIZE - 1) / WARP_SIZE;
static_assert(PATCH_SIDE % TILE_COLUMNS == 0 && PATCH_SIDE < WARP_SIZE);
static_assert(SIFT_CELLS * SIFT_BINS == WARP_SIZE);

// The patch leaves row 0 and column 0 free for its integral image. The side is odd, so lanes that
// walk down columns or along rows use different banks.
using Square = int[SUMS_SIDE][SUMS_SIDE];

// Also returns the lane's own samples in `own`, with -1 past the last.
__device__ __forceinline__ void sample_patch(const Features &features, size_t index, Square &square,
                                             int (&own)[SAMPLES_PER_LANE]) {
    const Keypoint point = features.points[index];
    const FeatureLevel level = features.pyramid.levels[point.level];
    const PatchPose pose = patch_pose(&features.pyramid, &point);
#pragma unroll
    for (int turn = 0; turn < SAMPLES_PER_LANE; turn++) {
        const unsigned i = turn * WARP_SIZE + threadIdx.x;
        const int column = i / (TILE_COLUMNS * PATCH_SIDE) * TILE_COLUMNS + i % TILE_COLUMNS;
        const int row = i / TILE_COLUMNS % PATCH_SIDE;
        own[turn] = -1;
        if (i >= PATCH_AREA)
            continue;
        const PatchTap tap = patch_tap(&level, pose, column, row);
        const LevelSample *upper = level.samples + tap.upper, *lower = level.samples + tap.lower;
        own[turn] = blend_samples(blend_samples(upper[0], upper[1], tap.across),
                                  blend_samples(lower[0], lower[1], tap.across), tap.down);
        square[row + 1][column + 1] = own[turn];
    }
    __syncwarp();
}

__device__ __forceinline__ void integrate(Square &square) {
    const int line = threadIdx.x;
    if (line < SUMS_SIDE) {
        int sum = 0;
        square[line][0] = 0;
#pragma unroll
        for (int x = 1; x < SUMS_SIDE; x++)
            square[line][x] = sum += line > 0 ? square[line][x] : 0;
    }
    __syncwarp();
    if (line < SUMS_SIDE) {
        int sum = 0;
#pragma unroll
        for (int y = 1; y < SUMS_SIDE; y++)
            square[y][line] = sum += square[y][line];
    }
    __syncwarp();
}

__global__ void __launch_bounds__(POINT_THREADS)
    describe_boxes(const __grid_constant__ Features features, const BoxTest *tests, int words) {
    __shared__ Square squares[POINT_WARPS];
    Square &square = squares[threadIdx.y];
    const int *sums = reinterpret_cast<const int *>(&square);
    await_earlier_kernels();
    const size_t count = *features.count;
    for (size_t i = first_point(); i < count; i += point_step()) {
        int own[SAMPLES_PER_LANE];
        sample_patch(features, i, square, own);
        integrate(square);
        const int mean = square[PATCH_SIDE][PATCH_SIDE] / PATCH_AREA;
        int distances = 0;
        for (const int sample : own)
            distances += sample < 0 ? 0 : abs(sample - mean);
        const int contrast = warp_sum(distances) / PATCH_AREA;
        unsigned own_word = 0;
#pragma unroll 8
        for (int word = 0; word < words; word++) {
            const BoxTest test = tests[word * WARP_SIZE + threadIdx.x];
            const unsigned bits = __ballot_sync(ALL_LANES, BOX_SHORTFALL(test, sums, contrast) < 0);
            own_word = word == static_cast<int>(threadIdx.x) ? bits : own_word;
        }
        if (static_cast<int>(threadIdx.x) < words)
            reinterpret_cast<unsigned *>(features.descriptors)[i * words + threadIdx.x] = own_word;
        __syncwarp();
    }
}

// By row of cells, bin and column of gradients. The last side is odd to spread the banks.
using ColumnSums = float[SIFT_CELLS][SIFT_BINS][SIFT_SIDE + 1];

__device__ __forceinline__ void sum_column(const Square &square, int x, ColumnSums &columns) {
    float sums[SIFT_CELLS][SIFT_BINS] = {};
#pragma unroll
    for (int y = 0; y < SIFT_SIDE; y++) {
        const int dx = square[y + 2][x + 3] - square[y + 2][x + 1];
        const int dy = square[y + 3][x + 2] - square[y + 1][x + 2];
        for (int row = 0; row < SIFT_CELLS; row++)
            for (int bin = 0; bin < SIFT_BINS; bin++)
                if (y >= sift_cell_begin(row) && y < sift_cell_end(row))
                    sums[row][bin] += sift_weight(row, y) * sift_share(dx, dy, bin);
    }
    for (int row = 0; row < SIFT_CELLS; row++)
        for (int bin = 0; bin < SIFT_BINS; bin++)
            columns[row][bin][x] = sums[row][bin];
}

__global__ void __launch_bounds__(POINT_THREADS)
    describe_gradients(const __grid_constant__ Features features) {
    __shared__ Square squares[POINT_WARPS];
    __shared__ ColumnSums column_sums[POINT_WARPS];
    ColumnSums &columns = column_sums[threadIdx.y];
    const int column = threadIdx.x / SIFT_BINS, bin = threadIdx.x % SIFT_BINS;
    await_earlier_kernels();
    const size_t count = *features.count;
    for (size_t i = first_point(); i < count; i += point_step()) {
        int own[SAMPLES_PER_LANE];
        sample_patch(features, i, squares[threadIdx.y], own);
        if (threadIdx.x < SIFT_SIDE)
            sum_column(squares[threadIdx.y], threadIdx.x, columns);
        __syncwarp();
        float cells[SIFT_CELLS] = {};
        for (int x = sift_cell_begin(column); x < sift_cell_end(column); x++)
            for (int row = 0; row < SIFT_CELLS; row++)
                cells[row] += sift_weight(column, x) * columns[row][bin][x];
        int total = 0;
        for (const float cell : cells)
            total += static_cast<int>(cell);
        total = warp_sum(total);
        for (int row = 0; row < SIFT_CELLS; row++)
            features.descriptors[(i * SIFT_CELLS + row) * WARP_SIZE + threadIdx.x] =
                sift_byte(static_cast<int>(cells[row]), total);
    }
}

} // namespace

void features_describe_cuda(Device *device, const FeaturesJob *job) {
    const LaunchShape shape = cover_points(device, job->features);
    const size_t size = features_descriptor_size(job->params.descriptor);
    if (job->params.descriptor == FEATURES_SIFT)
        launch_early(device, describe_gradients, shape, job->features);
    else
        launch_early(device, describe_boxes, shape, job->features, job->box_tests,
                     static_cast<int>(size / sizeof(unsigned)));
}
