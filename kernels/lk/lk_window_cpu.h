// The sums over a window on the CPU. It is summed in strips, each from top to bottom, with a vector
// lane per column. Columns LK_STRIP apart share a running sum, so the order of additions is the
// same at any vector width.
#pragma once

#include "kernels/lk/lk_math.h"
#include "kernels/lk/lk_stages.h"
#include "kernels/shared/floats_cpu.h"

enum { PARTS = LK_STRIP / LANES };

typedef int32_t Mask __attribute__((vector_size(LANES * sizeof(float))));

// Its planes have `stride` floats a row.
typedef struct {
    int stride;
    LkBounds bounds;
    float *grey; // with a margin of one sample, for the gradient
    float *filter_x, *filter_y, *weights;
    float taper[LK_MAX_WINDOW + LK_STRIP];
} Window;

static inline Floats blend(Floats a, Floats b, float fraction) {
    return a + fraction * (b - a);
}

static inline Floats blend_along(const float *row, float fraction) {
    return blend(load(row), load(row + 1), fraction);
}

// Zeroes the lanes of the columns from `left` on that do not count.
static inline Floats keep_counted(Floats values, LkRange range, int left) {
    static const float offsets[LK_STRIP] = {0, 1, 2, 3, 4, 5, 6, 7};
    const Floats columns = load(offsets) + (float)left;
    return (Floats)((Mask)values & (columns >= (float)range.begin) & (columns < (float)range.end));
}

// `parts` holds `count` sums for each part of a strip.
PORTABLE void add_up(const Floats *parts, int count, float *sums) {
    for (int i = 0; i < count; i++) {
        float c[LK_STRIP];
        for (int part = 0; part < PARTS; part++)
            store(c + part * LANES, parts[part * count + i]);
        sums[i] = ((c[0] + c[4]) + (c[2] + c[6])) + ((c[1] + c[5]) + (c[3] + c[7]));
    }
}

// Interpolates side x side samples, less `base_grey`, into a plane.
static void sample(const Window *window, const PyramidLevel *level, LkPlacement at, int side,
                   float base_grey, float *plane) {
    const int stride = window->stride;
    for (int left = 0; left < side; left += LANES) {
        const float *row = lk_pixel(level, &at, left, 0);
        float *out = plane + left;
        Floats above = blend_along(row, at.fraction.x);
        for (int y = 0; y < side; y++, out += stride) {
            row += level->width;
            const Floats below = blend_along(row, at.fraction.x);
            store(out, blend(above, below, at.fraction.y) - base_grey);
            above = below;
        }
    }
}

// What one row of `grey` gives to the two gradients.
typedef struct {
    Floats difference, smoothed;
} RowTerms;

static inline RowTerms row_terms(const float *row) {
    const Floats west = load(row), east = load(row + 2);
    return (RowTerms){east - west,
                      LK_SIDE_WEIGHT * (west + east) + LK_CENTRE_WEIGHT * load(row + 1)};
}

// Leaves the weighted gradient of a strip in the filter planes. Inlined for each `robust`.
PORTABLE void take_strip(const Window *window, int left, bool robust, Floats *restrict sums) {
    const LkBounds bounds = window->bounds;
    const size_t stride = (size_t)window->stride;
    const float *greys = window->grey;
    float *filter_x = window->filter_x, *filter_y = window->filter_y, *weights = window->weights;
    const Floats taper = keep_counted(load(window->taper + left), bounds.columns, left);
    size_t at = pixel_index(left, bounds.rows.begin, window->stride);
    RowTerms above = row_terms(greys + at), middle = row_terms(greys + at + stride);
    for (int y = bounds.rows.begin; y < bounds.rows.end; y++, at += stride) {
        const RowTerms below = row_terms(greys + at + 2 * stride);
        const Floats grey = load(greys + at + stride + 1);
        const Floats slope_x = LK_SIDE_WEIGHT * (above.difference + below.difference) +
                               LK_CENTRE_WEIGHT * middle.difference;
        const Floats slope_y = below.smoothed - above.smoothed;
        Floats weight = taper;
        if (robust) {
            weight *=
                window->taper[y] / (1 + LK_EDGE_DAMPING * (slope_x * slope_x + slope_y * slope_y));
            store(weights + at, weight);
        }
        const Floats along_x = weight * slope_x, along_y = weight * slope_y;
        store(filter_x + at, along_x);
        store(filter_y + at, along_y);
        sums[LK_XX] += along_x * slope_x;
        sums[LK_XY] += along_x * slope_y;
        sums[LK_YY] += along_y * slope_y;
        sums[LK_X_GREY] += along_x * grey;
        sums[LK_Y_GREY] += along_y * grey;
        if (robust) {
            sums[LK_X] += along_x;
            sums[LK_Y] += along_y;
            sums[LK_GREY] += weight * grey;
            sums[LK_GREY_GREY] += weight * grey * grey;
            sums[LK_WEIGHT] += weight;
        }
        above = middle;
        middle = below;
    }
}

PORTABLE void sum_moments(const Window *window, bool robust, float *sums) {
    Floats parts[PARTS * LK_MOMENTS] = {0};
    for (int part = 0; part < PARTS; part++)
        for (int left = part * LANES; left < window->bounds.columns.end; left += LK_STRIP)
            take_strip(window, left, robust, parts + part * LK_MOMENTS);
    add_up(parts, LK_MOMENTS, sums);
}

static void discount_lighting(const Window *window, LkFit fit) {
    const LkBounds bounds = window->bounds;
    const int stride = window->stride;
    const float *greys = window->grey + stride + 1, *weights = window->weights;
    float *filter_x = window->filter_x, *filter_y = window->filter_y;
    for (int left = 0; left < bounds.columns.end; left += LANES) {
        for (int y = bounds.rows.begin; y < bounds.rows.end; y++) {
            const size_t at = pixel_index(left, y, stride);
            const Floats weight = load(weights + at), grey = load(greys + at);
            store(filter_x + at, load(filter_x + at) - weight * (fit.offset.x + fit.gain.x * grey));
            store(filter_y + at, load(filter_y + at) - weight * (fit.offset.y + fit.gain.y * grey));
        }
    }
}

static inline LkParams window_params(const Window *window, LkParams params) {
    (void)window;
    return params;
}

static LkFit window_take(Window *window, const LkParams *params, const PyramidLevel *earlier,
                         const LkPlacement *home, LkBounds bounds) {
    window->bounds = bounds;
    const float base_grey = params->robust ? lk_base_grey(earlier, home, params->window) : 0;
    sample(window, earlier, (LkPlacement){home->left - 1, home->top - 1, home->fraction},
           params->window + 2, base_grey, window->grey);
    float sums[LK_MOMENTS];
    if (params->robust)
        sum_moments(window, true, sums);
    else
        sum_moments(window, false, sums);
    const LkFit fit = lk_fit(sums, params);
    if (params->robust && !fit.flat)
        discount_lighting(window, fit);
    return fit;
}

static LkCorners window_filter(const Window *window, const LkParams *params,
                               const PyramidLevel *later, const LkPlacement *at, bool passing) {
    const LkBounds bounds = window->bounds;
    (void)params, (void)passing;
    Floats parts_x[PARTS * LK_CORNERS] = {0}, parts_y[PARTS * LK_CORNERS] = {0};
    for (int part = 0; part < PARTS; part++) {
        Floats *sums_x = parts_x + part * LK_CORNERS, *sums_y = parts_y + part * LK_CORNERS;
        for (int left = part * LANES; left < bounds.columns.end; left += LK_STRIP) {
            const float *row = lk_pixel(later, at, left, bounds.rows.begin);
            Floats pixels[LK_CORNERS] = {[2] = load(row), load(row + 1)};
            for (int y = bounds.rows.begin; y < bounds.rows.end; y++) {
                row += later->width;
                pixels[0] = pixels[2];
                pixels[1] = pixels[3];
                pixels[2] = load(row);
                pixels[3] = load(row + 1);
                const size_t index = pixel_index(left, y, window->stride);
                for (int corner = 0; corner < LK_CORNERS; corner++) {
                    sums_x[corner] += load(window->filter_x + index) * pixels[corner];
                    sums_y[corner] += load(window->filter_y + index) * pixels[corner];
                }
            }
        }
    }
    LkCorners corners;
    add_up(parts_x, LK_CORNERS, corners.x);
    add_up(parts_y, LK_CORNERS, corners.y);
    return corners;
}

// Spends the filter planes.
static LkLikeness window_compare(const Window *window, const LkParams *params,
                                 const PyramidLevel *earlier, const LkPlacement *home,
                                 const PyramidLevel *later, const LkPlacement *at,
                                 LkBounds bounds) {
    const float base_grey = lk_base_grey(earlier, home, params->window);
    sample(window, earlier, *home, params->window, base_grey, window->filter_x);
    sample(window, later, *at, params->window, base_grey, window->filter_y);
    Floats parts[PARTS * LK_LIKENESS_SUMS] = {0};
    for (int part = 0; part < PARTS; part++) {
        Floats *sums = parts + part * LK_LIKENESS_SUMS;
        for (int left = part * LANES; left < bounds.columns.end; left += LK_STRIP) {
            const Floats taper = keep_counted(load(window->taper + left), bounds.columns, left);
            for (int y = bounds.rows.begin; y < bounds.rows.end; y++) {
                const size_t index = pixel_index(left, y, window->stride);
                const Floats a = load(window->filter_x + index), b = load(window->filter_y + index);
                const Floats distance = (Floats)((Mask)(a - b) & INT32_MAX);
                const Floats weight = taper * window->taper[y];
                sums[LK_DISTANCE] += keep_counted(distance, bounds.columns, left);
                sums[LK_A] += weight * a;
                sums[LK_B] += weight * b;
                sums[LK_AA] += weight * a * a;
                sums[LK_AB] += weight * a * b;
                sums[LK_BB] += weight * b * b;
                sums[LK_TAPER] += weight;
            }
        }
    }
    float sums[LK_LIKENESS_SUMS];
    add_up(parts, LK_LIKENESS_SUMS, sums);
    return lk_likeness(sums, bounds);
}
