// One lane's share of the sums over a tile of a window. LANES neighbouring lanes have a column
// each, of ROWS samples; where LANES is half a warp, the other half has the rows below.
#pragma once

#include "kernels/lk/lk_math.h"
#include "kernels/lk/lk_warp.cuh"

// Pixels down from (column, row) of a window.
template <int COUNT>
__device__ __forceinline__ void read_column(const PyramidLevel &level, const LkPlacement &at,
                                            int column, int row, float (&pixels)[COUNT]) {
    const float *first = lk_pixel(&level, &at, column, row);
    // Held by each lane, it makes an address one multiply-add; held by the warp, three
    // instructions.
    const int width = __shfl_sync(ALL_LANES, level.width, lane());
#pragma unroll
    for (int i = 0; i < COUNT; i++)
        pixels[i] = __ldg(first + ptrdiff_t{width} * i);
}

// Samples down from (column, row) of a window, less `base_grey`. The next lane must have the next
// column.
template <int COUNT>
__device__ __forceinline__ void sample_column(const PyramidLevel &level, const LkPlacement &at,
                                              int column, int row, float base_grey,
                                              float (&samples)[COUNT]) {
    float pixels[COUNT + 1];
    read_column(level, at, column, row, pixels);
#pragma unroll
    for (int i = 0; i < COUNT; i++) {
        const float own = mul_add(at.fraction.y, pixels[i + 1],
                                  mul_add(1 - at.fraction.y, pixels[i], -base_grey));
        samples[i] = lk_blend(own, from_right(own, 1), at.fraction.x);
    }
}

template <int LANES, int ROWS>
struct Column {
    // Three more lanes read the pixels that interpolation and the gradient need.
    static constexpr int TILE_COLUMNS = LANES - 3, TILE_ROWS = ROWS * WARP_SIZE / LANES;

    int column, first_row; // in the window
    float column_taper;    // 0 for the three lanes
    int lent_row;          // lane i holds the weight of the tile's row i for the others
    float lent_taper;
    float grey[ROWS], x[ROWS], y[ROWS]; // x and y: first the gradient, then the filter
    float weights[ROWS];                // of a robust window

    __device__ __forceinline__ void move_to(int left, int top, const LkParams &params) {
        column = left + lane() % LANES;
        first_row = top + lane() / LANES * ROWS;
        column_taper = lane() % LANES < TILE_COLUMNS ? lk_taper(column, &params) : 0;
        lent_row = top + lane();
        lent_taper = lk_taper(lent_row, &params);
    }

    // Lanes that nobody needs repeat a column, to touch no further cache line.
    __device__ __forceinline__ int column_to_read(LkBounds bounds) const {
        return min(column, bounds.columns.end + 2);
    }

    // The weights of this lane's samples leave this factor out, as it can wait for their sums.
    __device__ __forceinline__ float column_weight(LkBounds bounds) const {
        return lk_counts(bounds.columns, column) ? column_taper : 0;
    }

    __device__ __forceinline__ float row_weight(LkBounds bounds, int i) const {
        return __shfl_sync(ALL_LANES, lk_counts(bounds.rows, lent_row) ? lent_taper : 0,
                           lane() / LANES * ROWS + i);
    }

    __device__ __forceinline__ void take_gradient(const PyramidLevel &level, const LkPlacement &at,
                                                  LkBounds bounds, float base_grey) {
        float west[ROWS + 2], difference[ROWS + 2], smoothed[ROWS + 2];
        sample_column(level, at, column_to_read(bounds) - 1, first_row - 1, base_grey, west);
#pragma unroll
        for (int i = 0; i < ROWS + 2; i++) {
            const float centre = from_right(west[i], 1), east = from_right(west[i], 2);
            difference[i] = east - west[i];
            smoothed[i] = mul_add(LK_SIDE_WEIGHT, west[i] + east, LK_CENTRE_WEIGHT * centre);
            if (i >= 1 && i <= ROWS)
                grey[i - 1] = centre;
        }
#pragma unroll
        for (int i = 0; i < ROWS; i++) {
            x[i] = mul_add(LK_SIDE_WEIGHT, difference[i] + difference[i + 2],
                           LK_CENTRE_WEIGHT * difference[i + 1]);
            y[i] = smoothed[i + 2] - smoothed[i];
        }
    }

    // A plain window's filter is its gradient, in the rows that count.
    __device__ __forceinline__ void weigh(LkBounds bounds, bool robust) {
        if (robust) {
#pragma unroll
            for (int i = 0; i < ROWS; i++) {
                const float steepness = mul_add(x[i], x[i], y[i] * y[i]);
                weights[i] =
                    row_weight(bounds, i) * lk_reciprocal(mul_add(LK_EDGE_DAMPING, steepness, 1));
            }
            return;
        }
        if (uniform((first_row >= bounds.rows.begin) & (first_row + ROWS <= bounds.rows.end)))
            return;
#pragma unroll
        for (int i = 0; i < ROWS; i++) {
            const float weight = row_weight(bounds, i);
            x[i] *= weight;
            y[i] *= weight;
        }
    }

    template <int COUNT>
    __device__ __forceinline__ void add_moments(LkBounds bounds, float *sums) const {
        float own[LK_MOMENTS] = {};
#pragma unroll
        for (int i = 0; i < ROWS; i++) {
            const float weight = COUNT == LK_MOMENTS ? weights[i] : 1;
            const float along_x = weight * x[i], along_y = weight * y[i];
            own[LK_XX] = mul_add(along_x, x[i], own[LK_XX]);
            own[LK_XY] = mul_add(along_x, y[i], own[LK_XY]);
            own[LK_YY] = mul_add(along_y, y[i], own[LK_YY]);
            own[LK_X_GREY] = mul_add(along_x, grey[i], own[LK_X_GREY]);
            own[LK_Y_GREY] = mul_add(along_y, grey[i], own[LK_Y_GREY]);
            own[LK_X] += along_x;
            own[LK_Y] += along_y;
            own[LK_GREY] += weight * grey[i];
            own[LK_GREY_GREY] = mul_add(weight * grey[i], grey[i], own[LK_GREY_GREY]);
            own[LK_WEIGHT] += weight;
        }
        add_weighted<COUNT>(bounds, own, sums);
    }

    __device__ __forceinline__ void discount_lighting(const LkFit &fit) {
#pragma unroll
        for (int i = 0; i < ROWS; i++) {
            x[i] = weights[i] * mul_add(-fit.gain.x, grey[i], x[i] - fit.offset.x);
            y[i] = weights[i] * mul_add(-fit.gain.y, grey[i], y[i] - fit.offset.y);
        }
    }

    // `sums` has the corners for x, and then those for y.
    __device__ __forceinline__ void add_filtered(const PyramidLevel &later, const LkPlacement &at,
                                                 LkBounds bounds, float *sums) const {
        float left[ROWS + 1], right[ROWS + 1], own[2 * LK_CORNERS] = {};
        read_column(later, at, column_to_read(bounds), first_row, left);
#pragma unroll
        for (int i = 0; i <= ROWS; i++)
            right[i] = from_right(left[i], 1);
#pragma unroll
        for (int i = 0; i < ROWS; i++) {
            const float pixels[LK_CORNERS] = {left[i], right[i], left[i + 1], right[i + 1]};
#pragma unroll
            for (int corner = 0; corner < LK_CORNERS; corner++) {
                own[corner] = mul_add(x[i], pixels[corner], own[corner]);
                own[LK_CORNERS + corner] = mul_add(y[i], pixels[corner], own[LK_CORNERS + corner]);
            }
        }
        add_weighted<2 * LK_CORNERS>(bounds, own, sums);
    }

    // The same for x and y at the placement alone, in half the instructions.
    __device__ __forceinline__ void add_filtered_once(const PyramidLevel &later,
                                                      const LkPlacement &at, LkBounds bounds,
                                                      float *sums) const {
        float pixels[ROWS + 1];
        read_column(later, at, column_to_read(bounds), first_row, pixels);
        LkVector left = {}, right = {};
#pragma unroll
        for (int i = 0; i < ROWS; i++) {
            const float own = lk_blend(pixels[i], pixels[i + 1], at.fraction.y);
            const float next = from_right(own, 1);
            left = {mul_add(x[i], own, left.x), mul_add(y[i], own, left.y)};
            right = {mul_add(x[i], next, right.x), mul_add(y[i], next, right.y)};
        }
        const float own[] = {lk_blend(left.x, right.x, at.fraction.x),
                             lk_blend(left.y, right.y, at.fraction.x)};
        add_weighted<2>(bounds, own, sums);
    }

    __device__ __forceinline__ void add_distance(const float (&a)[ROWS], const float (&b)[ROWS],
                                                 LkBounds bounds, float *sums) const {
        float distance = 0;
#pragma unroll
        for (int i = 0; i < ROWS; i++)
            distance += lk_counts(bounds.rows, first_row + i) ? fabsf(a[i] - b[i]) : 0;
        sums[LK_DISTANCE] += column_weight(bounds) > 0 ? distance : 0;
    }

    __device__ __forceinline__ void add_likeness(const float (&a)[ROWS], const float (&b)[ROWS],
                                                 LkBounds bounds, float *sums) const {
        float own[LK_LIKENESS_SUMS] = {};
#pragma unroll
        for (int i = 0; i < ROWS; i++) {
            const float weight = row_weight(bounds, i);
            own[LK_A] += weight * a[i];
            own[LK_B] += weight * b[i];
            own[LK_AA] = mul_add(weight * a[i], a[i], own[LK_AA]);
            own[LK_AB] = mul_add(weight * a[i], b[i], own[LK_AB]);
            own[LK_BB] = mul_add(weight * b[i], b[i], own[LK_BB]);
            own[LK_TAPER] += weight;
        }
        add_weighted<LK_LIKENESS_SUMS>(bounds, own, sums);
    }

    template <int COUNT>
    __device__ __forceinline__ void add_weighted(LkBounds bounds, const float *own,
                                                 float *sums) const {
#pragma unroll
        for (int i = 0; i < COUNT; i++)
            sums[i] = mul_add(column_weight(bounds), own[i], sums[i]);
    }
};
