// A warp follows one track through all levels; each is a block of its own, as tracks take unequal
// times. A lane has a column of the window and keeps its grey values and gradients in registers,
// so a step reads each row of the later frame once. A window too large for that is cut into tiles,
// which are sampled afresh at every step.
#include "kernels/device/launch.cuh"
#include "kernels/lk/lk_math.h"
#include "kernels/lk/lk_stages.h"

namespace {

// Three more lanes read the pixels that interpolation and the gradient need.
constexpr int TILE_COLUMNS = WARP_SIZE - 3;
constexpr int SHORT_TILE_ROWS = 11, TALL_TILE_ROWS = 21;
constexpr int BLOCKS_PER_MULTIPROCESSOR = 16; // allows 128 registers

// Every lane gets the same bits, so the warp never diverges on them.
__device__ __forceinline__ float warp_sum(float value) {
#pragma unroll
    for (int distance = WARP_SIZE / 2; distance > 0; distance /= 2)
        value += __shfl_xor_sync(ALL_LANES, value, distance);
    return value;
}

// Shows the compiler that all lanes branch alike, so that it need not guard every shuffle.
__device__ __forceinline__ bool uniform(bool condition) {
    return __all_sync(ALL_LANES, condition);
}

__device__ __forceinline__ int lane() {
    return static_cast<int>(threadIdx.x);
}

// 1 for the rows that count and 0 for the others. Arithmetic, because a predicate per row makes
// CUDA 13.0's assembler run out of predicate registers.
struct RowWeights {
    float middle, reach;

    __device__ __forceinline__ float operator[](int row) const {
        return __saturatef(reach - fabsf(static_cast<float>(row) - middle));
    }
};

// Reads the pixel column left of the window's column `left + lane()`, and interpolates COUNT values
// down it from the window's row `top` on. Edge pixels repeat. Lanes beyond `last_lane` repeat its
// column, to touch no further cache line.
template <int COUNT>
__device__ __forceinline__ void sample_column(const PyramidLevel &level, const LkPlacement &at,
                                              int left, int top, int last_lane,
                                              float (&samples)[COUNT]) {
    const int x = clamp_int(at.x.origin + left + min(lane(), last_lane), 0, level.width - 1);
    const int first_row = at.y.origin + top;
    float pixels[COUNT + 1];
    if (uniform((first_row >= 0) & (first_row + COUNT < level.height))) {
        const float *column = level.samples + pixel_index(x, first_row, level.width);
#pragma unroll
        for (int i = 0; i <= COUNT; i++)
            pixels[i] = __ldg(column + i * level.width);
    } else {
        // In bytes, so that an address takes a single multiply-add.
        const char *column = reinterpret_cast<const char *>(level.samples + x);
        const unsigned row_bytes = level.width * sizeof(float);
#pragma unroll
        for (int i = 0; i <= COUNT; i++) {
            const unsigned y = clamp_int(first_row + i, 0, level.height - 1);
            pixels[i] = __ldg(reinterpret_cast<const float *>(column + size_t{y} * row_bytes));
        }
    }
#pragma unroll
    for (int i = 0; i < COUNT; i++)
        samples[i] = lk_blend(pixels[i], pixels[i + 1], at.y.fraction);
}

__device__ __forceinline__ float from_right(float value, int lanes) {
    return __shfl_down_sync(ALL_LANES, value, lanes);
}

// Up to TILE_COLUMNS x ROWS samples of the earlier window, from (left, top) on.
template <int ROWS>
struct Tile {
    int left, top, columns;
    float grey[ROWS], slope_x[ROWS], slope_y[ROWS]; // slopes are 0 where a sample does not count

    __device__ __forceinline__ void take(const PyramidLevel &level, const LkPlacement &at, int side,
                                         int first_column, int first_row) {
        left = first_column;
        top = first_row;
        columns = min(side - left, TILE_COLUMNS);
        float west[ROWS + 2], difference[ROWS + 2], smoothed[ROWS + 2];
        sample_column(level, at, left - 1, top - 1, columns + 2, west);
#pragma unroll
        for (int i = 0; i < ROWS + 2; i++) {
            west[i] = lk_blend(west[i], from_right(west[i], 1), at.x.fraction);
            const float centre = from_right(west[i], 1), east = from_right(west[i], 2);
            difference[i] = east - west[i];
            smoothed[i] = mul_add(LK_SIDE_WEIGHT, west[i] + east, LK_CENTRE_WEIGHT * centre);
            if (i >= 1 && i <= ROWS)
                grey[i - 1] = centre;
        }
#pragma unroll
        for (int i = 0; i < ROWS; i++) {
            slope_x[i] = mul_add(LK_SIDE_WEIGHT, difference[i] + difference[i + 2],
                                 LK_CENTRE_WEIGHT * difference[i + 1]);
            slope_y[i] = smoothed[i + 2] - smoothed[i];
        }
        keep_counted(at, slope_x);
        keep_counted(at, slope_y);
    }

    __device__ __forceinline__ RowWeights weigh_rows(const LkPlacement &at) const {
        const int begin = at.y.begin - top, end = at.y.end - top;
        const bool column_counts = lane() < columns && lk_counts(&at.x, left + lane());
        return {static_cast<float>(begin + end - 1) / 2,
                column_counts ? static_cast<float>(end - begin + 1) / 2 : 0};
    }

    __device__ __forceinline__ void add_tensor(LkTensor &sum) const {
#pragma unroll
        for (int i = 0; i < ROWS; i++) {
            sum.xx = mul_add(slope_x[i], slope_x[i], sum.xx);
            sum.xy = mul_add(slope_x[i], slope_y[i], sum.xy);
            sum.yy = mul_add(slope_y[i], slope_y[i], sum.yy);
        }
    }

    __device__ __forceinline__ bool lies_within(const PyramidLevel &level,
                                                const LkPlacement &at) const {
        const int x = at.x.origin + left, y = at.y.origin + top;
        return uniform(x >= 0 && y >= 0 && x + columns < level.width && y + ROWS < level.height);
    }

    // Earlier minus later, for every sample.
    __device__ __forceinline__ void subtract(const PyramidLevel &later, const LkPlacement &at,
                                             float (&differences)[ROWS]) const {
        float own[ROWS];
        sample_column(later, at, left, top, columns, own);
#pragma unroll
        for (int i = 0; i < ROWS; i++)
            differences[i] = mul_add(-at.x.fraction, from_right(own[i], 1),
                                     mul_add(at.x.fraction - 1, own[i], grey[i]));
    }

    __device__ __forceinline__ void keep_counted(const LkPlacement &at,
                                                 float (&values)[ROWS]) const {
        const RowWeights weights = weigh_rows(at);
#pragma unroll
        for (int i = 0; i < ROWS; i++)
            values[i] *= weights[i];
    }

    __device__ __forceinline__ void add_mismatch(const PyramidLevel &later, const LkPlacement &at,
                                                 LkVector &sum) const {
        float differences[ROWS];
        subtract(later, at, differences);
        if (!lies_within(later, at))
            keep_counted(at, differences);
#pragma unroll
        for (int i = 0; i < ROWS; i++) {
            sum.x = mul_add(differences[i], slope_x[i], sum.x);
            sum.y = mul_add(differences[i], slope_y[i], sum.y);
        }
    }

    __device__ __forceinline__ void add_distance(const PyramidLevel &later, const LkPlacement &at,
                                                 float &sum) const {
        float differences[ROWS];
        subtract(later, at, differences);
        keep_counted(at, differences);
#pragma unroll
        for (int i = 0; i < ROWS; i++)
            sum += fabsf(differences[i]);
    }
};

// The window in the earlier frame.
template <int ROWS, bool TILED>
struct Window {
    int side;
    const PyramidLevel *level;
    LkPlacement placement;
    Tile<ROWS> tile;

    template <typename Visit>
    __device__ __forceinline__ void for_each_tile(Visit visit) {
        if constexpr (TILED) {
            for (int top = 0; top < side; top += ROWS) {
                for (int left = 0; left < side; left += TILE_COLUMNS) {
                    tile.take(*level, placement, side, left, top);
                    visit();
                }
            }
        } else {
            visit();
        }
    }

    __device__ __forceinline__ LkTensor take(const PyramidLevel &earlier, LkVector centre) {
        level = &earlier;
        placement = lk_place(centre, side, level);
        if constexpr (!TILED)
            tile.take(earlier, placement, side, 0, 0);
        LkTensor sum = {};
        for_each_tile([&] { tile.add_tensor(sum); });
        return {warp_sum(sum.xx), warp_sum(sum.xy), warp_sum(sum.yy)};
    }

    __device__ __forceinline__ LkVector mismatch(const PyramidLevel &later, LkVector centre) {
        const LkPlacement at = lk_place_later(centre, side, &later, &placement);
        LkVector sum = {};
        for_each_tile([&] { tile.add_mismatch(later, at, sum); });
        return {warp_sum(sum.x), warp_sum(sum.y)};
    }

    __device__ __forceinline__ float residual(const PyramidLevel &later, LkVector centre) {
        const LkPlacement at = lk_place_later(centre, side, &later, &placement);
        float sum = 0;
        for_each_tile([&] { tile.add_distance(later, at, sum); });
        return warp_sum(sum) / static_cast<float>(lk_sample_count(&at));
    }
};

template <int ROWS, bool TILED>
__device__ __forceinline__ LkTrack follow(const LkFollowJob &job, const LkTrack &track) {
    const PyramidLevel &frame = job.later.levels[0];
    LkStatus status = lk_admit(&track, &frame);
    if (uniform(status != LK_OK))
        return lk_ended(&track, status);

    Window<ROWS, TILED> window = {};
    window.side = job.params.window;
    LkSearch search = {};
    search.position = lk_on_level(&track, job.later.level_count);
    for (int k = job.later.level_count - 1; k >= 0; k--) {
        const PyramidLevel later = job.later.levels[k];
        const LkTensor tensor = window.take(job.earlier.levels[k], lk_on_level(&track, k));
        search = lk_search_begin(search.position, tensor, &job.params, &later);
        while (uniform(search.steps_left > 0))
            lk_search_step(&search, window.mismatch(later, search.position), &job.params, &later);
    }
    status = lk_verdict(&search, &frame);
    if (uniform(status != LK_OK))
        return lk_ended(&track, status);
    return {search.position.x, search.position.y, window.residual(frame, search.position), LK_OK};
}

template <int ROWS, bool TILED>
__global__ void __launch_bounds__(WARP_SIZE, BLOCKS_PER_MULTIPROCESSOR)
    follow_tracks(const __grid_constant__ LkFollowJob job) {
    const LkTrack track = job.from[blockIdx.x];
    const LkTrack followed = follow<ROWS, TILED>(job, track);
    if (lane() == 0)
        job.to[blockIdx.x] = followed;
}

} // namespace

void lk_follow_cuda(Device *device, const LkFollowJob *job) {
    const int side = job->params.window;
    const auto kernel = side <= SHORT_TILE_ROWS  ? follow_tracks<SHORT_TILE_ROWS, false>
                        : side <= TALL_TILE_ROWS ? follow_tracks<TALL_TILE_ROWS, false>
                                                 : follow_tracks<SHORT_TILE_ROWS, true>;
    launch(device, kernel, {dim3(static_cast<unsigned>(job->count)), dim3(WARP_SIZE)}, *job);
}
