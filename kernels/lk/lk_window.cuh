// The sums over a window on a GPU, made by one warp. A window that fits one tile keeps its filter
// in registers. A larger one is cut into tiles, whose filters are made afresh for every pass.
#pragma once

#include "kernels/lk/lk_column.cuh"

template <int LANES, int ROWS, bool TILED, bool ROBUST>
struct WarpWindow {
    using Part = Column<LANES, ROWS>;
    static constexpr bool IS_TILED = TILED, IS_ROBUST = ROBUST;
    // Allows 96 registers, or 128 for the taller columns.
    static constexpr int BLOCKS_PER_MULTIPROCESSOR = LANES < WARP_SIZE ? 20 : 16;
    static constexpr int LARGEST_UNTILED =
        Part::TILE_COLUMNS < Part::TILE_ROWS ? Part::TILE_COLUMNS : Part::TILE_ROWS;

    Part part;
    // What was taken last.
    PyramidLevel earlier;
    LkPlacement home;
    LkBounds bounds;
    float base_grey;
    LkFit fit;

    template <typename Visit>
    __device__ __forceinline__ void for_each_tile(const LkParams &params, Visit visit) {
        if constexpr (TILED) {
            for (int top = 0; top < params.window; top += Part::TILE_ROWS) {
                for (int left = 0; left < params.window; left += Part::TILE_COLUMNS) {
                    part.move_to(left, top, params);
                    visit();
                }
            }
        } else {
            visit();
        }
    }
};

template <typename Window>
__device__ __forceinline__ LkParams window_params(const Window *, LkParams params) {
    params.robust = Window::IS_ROBUST;
    return params;
}

template <typename Window>
__device__ __forceinline__ LkFit window_take(Window *window, const LkParams *params,
                                             const PyramidLevel *earlier, const LkPlacement *home,
                                             LkBounds bounds) {
    auto &part = window->part;
    window->earlier = *earlier;
    window->home = *home;
    window->bounds = bounds;
    window->base_grey = Window::IS_ROBUST ? lk_base_grey(earlier, home, params->window) : 0;
    float sums[LK_MOMENTS] = {};
    window->for_each_tile(*params, [&] {
        part.take_gradient(*earlier, *home, bounds, window->base_grey);
        part.weigh(bounds, Window::IS_ROBUST);
        if (Window::IS_ROBUST)
            part.template add_moments<LK_MOMENTS>(bounds, sums);
        else
            part.template add_moments<LK_PLAIN_MOMENTS>(bounds, sums);
    });
    if (Window::IS_ROBUST)
        warp_sums<LK_MOMENTS>(sums);
    else
        warp_sums<LK_PLAIN_MOMENTS>(sums);
    window->fit = lk_fit(sums, params);
    if (Window::IS_ROBUST && !Window::IS_TILED)
        part.discount_lighting(window->fit);
    return window->fit;
}

template <typename Window>
__device__ __forceinline__ LkCorners window_filter(Window *window, const LkParams *params,
                                                   const PyramidLevel *later, const LkPlacement *at,
                                                   bool passing) {
    auto &part = window->part;
    if (passing && !Window::IS_TILED) {
        float sums[2] = {};
        part.add_filtered_once(*later, *at, window->bounds, sums);
        warp_sums<2>(sums);
        return {{sums[0], sums[0], sums[0], sums[0]}, {sums[1], sums[1], sums[1], sums[1]}};
    }
    float sums[2 * LK_CORNERS] = {};
    window->for_each_tile(*params, [&] {
        if constexpr (Window::IS_TILED) {
            part.take_gradient(window->earlier, window->home, window->bounds, window->base_grey);
            part.weigh(window->bounds, Window::IS_ROBUST);
            if (Window::IS_ROBUST)
                part.discount_lighting(window->fit);
        }
        part.add_filtered(*later, *at, window->bounds, sums);
    });
    warp_sums<2 * LK_CORNERS>(sums);
    return {{sums[0], sums[1], sums[2], sums[3]}, {sums[4], sums[5], sums[6], sums[7]}};
}

template <typename Window>
__device__ __forceinline__ LkLikeness window_compare(Window *window, const LkParams *params,
                                                     const PyramidLevel *earlier,
                                                     const LkPlacement *home,
                                                     const PyramidLevel *later,
                                                     const LkPlacement *at, LkBounds bounds) {
    auto &part = window->part;
    const float base_grey = lk_base_grey(earlier, home, params->window);
    float sums[LK_LIKENESS_SUMS] = {};
    window->for_each_tile(*params, [&] {
        decltype(part.grey) a, b;
        sample_column(*earlier, *home, part.column_to_read(bounds), part.first_row, base_grey, a);
        sample_column(*later, *at, part.column_to_read(bounds), part.first_row, base_grey, b);
        part.add_distance(a, b, bounds, sums);
        if (params->min_correlation > 0 || params->retry)
            part.add_likeness(a, b, bounds, sums);
    });
    warp_sums<LK_LIKENESS_SUMS>(sums);
    return lk_likeness(sums, bounds);
}
