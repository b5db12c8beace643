// One launch serves all levels. A warp walks down a strip of 7x2 cells with four columns a lane,
// keeping the rows that it still needs in registers and taking its neighbours' by shuffles. The two
// outer lanes at each side only supply the halo.
#include "kernels/device/launch.cuh"
#include "kernels/features/harris_math.h"
#include "kernels/features/ranking_math.h"
#include "kernels/shared/level_tiles.h"

namespace {

constexpr int COLUMNS = 4, CELLS_ACROSS = 7, CELLS_DOWN = 2;
constexpr int STRIP_COLUMNS = CELLS_ACROSS * CELL_SIDE, STRIP_ROWS = CELLS_DOWN * CELL_SIDE;
constexpr int HALO = (WARP_SIZE * COLUMNS - STRIP_COLUMNS) / 2;
static_assert(FEATURES_MAX_WINDOW / 2 + 2 <= HALO && HALO % COLUMNS == 0);

// In cells.
TILING_FUNCTION tiling_of(const void *job, int level) {
    const CornerGrid &grid = static_cast<const FeaturesJob *>(job)->grids[level];
    return {grid.columns, grid.rows, CELLS_ACROSS, CELLS_DOWN};
}

// Fills the REACH values at each end of a lane's row from the lanes beside it.
template <int REACH>
__device__ __forceinline__ void borrow_ends(float (&row)[COLUMNS + 2 * REACH]) {
#pragma unroll
    for (int i = 0; i < REACH; i++) {
        row[i] = __shfl_up_sync(ALL_LANES, row[COLUMNS + i], 1);
        row[COLUMNS + REACH + i] = __shfl_down_sync(ALL_LANES, row[REACH + i], 1);
    }
}

// What stands in for samples outside the level reaches no corner within the border.
__device__ __forceinline__ uint2 load_samples(const FeatureLevel &level, int x, int y) {
    const size_t index = pixel_index(clamp_int(x, 0, level.stride - COLUMNS),
                                     clamp_int(y, 0, level.height - 1), level.stride);
    return *reinterpret_cast<const uint2 *>(level.samples + index);
}

// The two halves of the Sobel kernels that lie along a row. Floats hold them exactly.
struct SobelRow {
    float difference[COLUMNS], smoothed[COLUMNS];
};

__device__ __forceinline__ SobelRow filter_row(uint2 packed) {
    float samples[COLUMNS + 2] = {
        0, static_cast<float>(packed.x & 0xffff), static_cast<float>(packed.x >> 16),
        static_cast<float>(packed.y & 0xffff), static_cast<float>(packed.y >> 16)};
    borrow_ends<1>(samples);
    SobelRow row;
#pragma unroll
    for (int i = 0; i < COLUMNS; i++) {
        row.difference[i] = samples[i + 2] - samples[i];
        row.smoothed[i] = mul_add(2, samples[i + 1], samples[i] + samples[i + 2]);
    }
    return row;
}

// Sums one product of slopes over the window.
template <int WINDOW>
struct WindowSums {
    static constexpr int HALF = WINDOW / 2;
    float begun[WINDOW - 1][COLUMNS]; // [n]: columns that have their first n + 1 rows

    // Takes a row's products, and leaves the sums of the windows that end on that row.
    __device__ __forceinline__ void push(float (&values)[COLUMNS]) {
        float columns[COLUMNS + 2 * HALF];
#pragma unroll
        for (int i = 0; i < COLUMNS; i++) {
            columns[HALF + i] = begun[WINDOW - 2][i] + values[i];
#pragma unroll
            for (int tap = WINDOW - 2; tap > 0; tap--)
                begun[tap][i] = begun[tap - 1][i] + binomial_weight(WINDOW, tap) * values[i];
            begun[0][i] = values[i];
        }
        borrow_ends<HALF>(columns);
#pragma unroll
        for (int i = 0; i < COLUMNS; i++) {
            values[i] = columns[i];
#pragma unroll
            for (int tap = 1; tap < WINDOW; tap++)
                values[i] += binomial_weight(WINDOW, tap) * columns[i + tap];
        }
    }
};

// With a neighbour's at each end.
struct ResponseRow {
    float at[COLUMNS + 2];

    // Indexing would move the row out of registers.
    __device__ __forceinline__ float pick(int index) const {
        float value = at[0];
#pragma unroll
        for (int i = 1; i < COLUMNS + 2; i++)
            value = i == index ? at[i] : value;
        return value;
    }
};

// Turns rows of samples into rows of responses, which lag WINDOW / 2 + 1 behind.
template <int WINDOW>
struct Responder {
    SobelRow above, at;
    WindowSums<WINDOW> sums_xx, sums_xy, sums_yy;

    __device__ __forceinline__ ResponseRow push(uint2 samples, float k) {
        const SobelRow below = filter_row(samples);
        float xx[COLUMNS], xy[COLUMNS], yy[COLUMNS];
#pragma unroll
        for (int i = 0; i < COLUMNS; i++) {
            const float dx =
                mul_add(2, at.difference[i], above.difference[i] + below.difference[i]);
            const float dy = below.smoothed[i] - above.smoothed[i];
            xx[i] = dx * dx;
            xy[i] = dx * dy;
            yy[i] = dy * dy;
        }
        above = at;
        at = below;
        sums_xx.push(xx);
        sums_xy.push(xy);
        sums_yy.push(yy);
        ResponseRow row;
#pragma unroll
        for (int i = 0; i < COLUMNS; i++)
            row.at[i + 1] = binomial_response({xx[i], xy[i], yy[i]}, WINDOW, k);
        borrow_ends<1>(row.at);
        return row;
    }
};

// `cell_count` is in shared memory.
__device__ __forceinline__ void add_corner(const FeaturesJob &job, int level, CornerKey key,
                                           CornerShift shift, int *cell_count) {
    const CornerGrid &grid = job.grids[level];
    *corner_shift(&grid, key) = shift;
    if (corner_is_masked(&job, level, key))
        return;
    const size_t cell =
        pixel_index(corner_x(key) / CELL_SIDE, corner_y(key) / CELL_SIDE, grid.columns);
    grid.keys[cell * CELL_CAPACITY + atomicAdd(cell_count, 1)] = key;
}

template <int WINDOW>
__global__ void __launch_bounds__(WARP_SIZE) find_peaks(const __grid_constant__ FeaturesJob job) {
    constexpr int LAG = WINDOW / 2 + 2; // of a row's peaks behind the last samples that they need
    __shared__ int cell_counts[CELLS_DOWN][CELLS_ACROSS];
    const LevelTile cells = level_tiles_find(&job, tiling_of, blockIdx.x);
    const int level_index = cells.level;
    const FeatureLevel level = job.features.pyramid.levels[level_index];
    const CornerGrid &grid = job.grids[level_index];
    const int2 origin = make_int2(cells.left * CELL_SIDE, cells.top * CELL_SIDE);
    const int left = max(origin.x, job.border), top = max(origin.y, job.border);
    const int right = min(origin.x + STRIP_COLUMNS, level.width - job.border);
    const int bottom = min(origin.y + STRIP_ROWS, level.height - job.border);
    const int x = origin.x - HALO + static_cast<int>(threadIdx.x) * COLUMNS;
    unsigned own_columns = 0;
    for (int i = 0; i < COLUMNS; i++)
        own_columns |= x + i >= left && x + i < right ? 1u << i : 0;
    const int cell_x = threadIdx.x % CELLS_ACROSS, cell_y = threadIdx.x / CELLS_ACROSS;
    if (cell_y < CELLS_DOWN)
        cell_counts[cell_y][cell_x] = 0;
    __syncwarp();
    await_earlier_kernels();

    Responder<WINDOW> responder = {};
    ResponseRow above = {}, at = {};
    uint2 next = load_samples(level, x, top - LAG);
    for (int y = top - 2 * LAG; y < bottom; y++) {
        const uint2 samples = next;
        next = load_samples(level, x, y + LAG + 1);
        const ResponseRow below = responder.push(samples, job.params.harris_k);
        unsigned peaks = 0;
#pragma unroll
        for (int i = 0; i < COLUMNS; i++)
            if (harris_is_peak(&above.at[i + 1], &at.at[i + 1], &below.at[i + 1],
                               job.least_response))
                peaks |= 1u << i;
        // A lane seldom has two, so one turn serves the whole warp.
        for (peaks &= y >= top ? own_columns : 0; peaks != 0; peaks &= peaks - 1) {
            const int i = __ffs(static_cast<int>(peaks)) - 1;
            const float upper = above.pick(i + 1), lower = below.pick(i + 1);
            const float own[] = {at.pick(i), at.pick(i + 1), at.pick(i + 2)};
            add_corner(job, level_index, corner_key(own[1], x + i, y),
                       harris_shift(&upper, &own[1], &lower),
                       &cell_counts[(y - origin.y) / CELL_SIDE][(x - origin.x) / CELL_SIDE]);
        }
        __syncwarp();
        above = at;
        at = below;
    }
    const int column = origin.x / CELL_SIDE + cell_x, row = origin.y / CELL_SIDE + cell_y;
    if (cell_y < CELLS_DOWN && column < grid.columns && row < grid.rows)
        grid.counts[pixel_index(column, row, grid.columns)] = cell_counts[cell_y][cell_x];
}

} // namespace

void features_harris_cuda(Device *device, const FeaturesJob *job) {
    void (*const by_window[])(FeaturesJob) = {find_peaks<3>, find_peaks<5>, find_peaks<7>};
    const int strips = level_tiles_count(job, tiling_of, job->features.pyramid.count);
    launch_early(device, by_window[job->params.harris_window / 2 - 1],
                 {dim3(strips), dim3(WARP_SIZE)}, *job);
}
