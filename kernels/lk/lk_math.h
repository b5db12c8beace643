// A window's geometry, and what follows from the sums over it. Comparisons are written so that a
// NaN ends a track.
//
// A step is inverse * (target - sum of filter * later window), where the filter is the earlier
// window's gradient. That sum is linear in the later frame's pixels, so between four pixels it is
// the bilinear blend of its values at them: one pass over the window serves all the steps there.
#pragma once

#include "kernels/lk/lk.h"
#include "kernels/shared/pyramid.h"

typedef struct {
    float x, y;
} LkVector;

// A window on a level. Its first sample lies `fraction` beyond pixel (left, top).
typedef struct {
    int left, top;
    LkVector fraction;
} LkPlacement;

typedef struct {
    int begin, end;
} LkRange;

// The samples of a window that count.
typedef struct {
    LkRange columns, rows;
} LkBounds;

// Weighted sums over the earlier window of its gradient (x, y), its grey, and their products. A
// plain window needs only those before LK_PLAIN_MOMENTS.
enum {
    LK_XX,
    LK_XY,
    LK_YY,
    LK_X_GREY,
    LK_Y_GREY,
    LK_PLAIN_MOMENTS,
    LK_X = LK_PLAIN_MOMENTS,
    LK_Y,
    LK_GREY,
    LK_GREY_GREY,
    LK_WEIGHT,
    LK_MOMENTS
};

// A robust window's filter is weight * (gradient - offset - gain * grey), which is blind to a
// constant and to the window itself.
typedef struct {
    LkVector offset, gain;
    LkVector target;
    float inverse_xx, inverse_xy, inverse_yy;
    bool flat; // the rest then means nothing
} LkFit;

// The sums of filter * later window, with the window on each of the four pixels around its place:
// upper left, upper right, lower left, lower right.
enum { LK_CORNERS = 4 };
typedef struct {
    float x[LK_CORNERS], y[LK_CORNERS];
} LkCorners;

// Sums over the two windows a and b, weighted by lk_taper(); the first is unweighted.
enum { LK_DISTANCE, LK_A, LK_B, LK_AA, LK_AB, LK_BB, LK_TAPER, LK_LIKENESS_SUMS };

typedef struct {
    float residual, correlation;
} LkLikeness;

typedef struct {
    LkVector position; // in pixels of the current level
    LkVector last_step;
    float pace;     // the share of each step that is taken
    int steps_left; // 0 once the level is done
} LkSearch;

enum { LK_GRADIENT_REACH = 1 };

// Scharr's weights across a central difference, which make it a slope in grey levels a pixel.
#define LK_SIDE_WEIGHT (3.0f / 32)
#define LK_CENTRE_WEIGHT (10.0f / 32)

// A robust window divides a sample's weight by 1 + this * its squared slope, so that one strong
// edge, often that of another object, does not outvote the rest.
#define LK_EDGE_DAMPING 0.01f

PORTABLE LkVector lk_scaled(LkVector vector, float factor) {
    const LkVector scaled = {vector.x * factor, vector.y * factor};
    return scaled;
}

PORTABLE LkVector lk_difference(LkVector a, LkVector b) {
    const LkVector difference = {a.x - b.x, a.y - b.y};
    return difference;
}

PORTABLE float lk_blend(float a, float b, float fraction) {
    return mul_add(fraction, b - a, a);
}

// A GPU's exact division takes ten instructions and a branch.
PORTABLE float lk_reciprocal(float value) {
#ifdef __CUDA_ARCH__
    float reciprocal;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(reciprocal) : "f"(value));
    return reciprocal;
#else
    return 1 / value;
#endif
}

// Free of branches, as it lies between one step and the next.
PORTABLE bool lk_within(LkVector point, const PyramidLevel *level, int margin) {
    return (point.x >= (float)-margin) & (point.x <= (float)(level->width - 1 + margin)) &
           (point.y >= (float)-margin) & (point.y <= (float)(level->height - 1 + margin));
}

// Whether a match is within the frame. One that only rounding has put outside is moved to the edge.
PORTABLE bool lk_keep_inside(LkVector *point, const PyramidLevel *frame) {
    const float rounding = 1e-3f;
    const LkVector nearest = {fminf(point->x > 0 ? point->x : 0, (float)(frame->width - 1)),
                              fminf(point->y > 0 ? point->y : 0, (float)(frame->height - 1))};
    const bool inside =
        (fabsf(point->x - nearest.x) <= rounding) & (fabsf(point->y - nearest.y) <= rounding);
    if (inside)
        *point = nearest;
    return inside;
}

PORTABLE LkPlacement lk_place(LkVector centre, int side) {
    const float x = floorf(centre.x), y = floorf(centre.y);
    const LkPlacement at = {(int)x - side / 2, (int)y - side / 2, {centre.x - x, centre.y - y}};
    return at;
}

PORTABLE LkBounds lk_whole_window(int side) {
    const LkBounds bounds = {{0, side}, {0, side}};
    return bounds;
}

// Keeps the samples that have their four pixels, and `reach` more on each side, within the level.
PORTABLE LkBounds lk_clip(LkBounds bounds, const LkPlacement *at, const PyramidLevel *level,
                          int reach) {
    const LkBounds clipped = {{max_int(bounds.columns.begin, reach - at->left),
                               min_int(bounds.columns.end, level->width - 1 - reach - at->left)},
                              {max_int(bounds.rows.begin, reach - at->top),
                               min_int(bounds.rows.end, level->height - 1 - reach - at->top)}};
    return clipped;
}

PORTABLE int lk_sample_count(LkBounds bounds) {
    return max_int(bounds.columns.end - bounds.columns.begin, 0) *
           max_int(bounds.rows.end - bounds.rows.begin, 0);
}

// The weight of a row or a column of the window, whatever its bounds.
PORTABLE float lk_taper(int index, const LkParams *params) {
    const int radius = params->window / 2;
    const float distance = (float)(index - radius) * lk_reciprocal(1.25f * (float)radius);
    const float root = 1 - distance * distance;
    return params->robust ? root * root : 1;
}

PORTABLE bool lk_counts(LkRange range, int index) {
    return (index >= range.begin) & (index < range.end);
}

// Pixel (column, row) of a window, which may lie in the level's margin.
PORTABLE const float *lk_pixel(const PyramidLevel *level, const LkPlacement *at, int column,
                               int row) {
    return level->samples + ((at->top + row) * level->width + at->left + column);
}

// Greys that are to be squared are taken relative to this one, which keeps the sums precise.
PORTABLE float lk_base_grey(const PyramidLevel *level, const LkPlacement *at, int side) {
    return *lk_pixel(level, at, side / 2, side / 2);
}

// Both eigenvalues exceed a bound where the tensor less that bound is positive definite.
PORTABLE bool lk_is_flat(float xx, float xy, float yy, float weight, const LkParams *params) {
    const float gradient_unit = 32;
    // Whatever the threshold, an inverse must not be made of rounding errors.
    const float noise = mul_add(1e-5f, xx + yy, 1e-3f);
    const float asked = params->min_eigenvalue * (gradient_unit * gradient_unit) * weight;
    const float least = asked > noise ? asked : noise;
    return !((xx > least) & ((xx - least) * (yy - least) > xy * xy));
}

PORTABLE LkFit lk_fit(const float *sums, const LkParams *params) {
    LkFit fit = {{0, 0}, {0, 0}, {sums[LK_X_GREY], sums[LK_Y_GREY]}, 0, 0, 0, false};
    float xx = sums[LK_XX], xy = sums[LK_XY], yy = sums[LK_YY];
    float weight = (float)(params->window * params->window);
    if (params->robust) {
        const float tiny = 1e-3f; // so that a blank or empty window comes out flat
        weight = sums[LK_WEIGHT];
        const float share = lk_reciprocal(weight > tiny ? weight : tiny),
                    mean_grey = sums[LK_GREY] * share;
        const LkVector mean = {sums[LK_X] * share, sums[LK_Y] * share};
        const LkVector with_grey = {sums[LK_X_GREY] - sums[LK_X] * mean_grey,
                                    sums[LK_Y_GREY] - sums[LK_Y] * mean_grey};
        const float variance = sums[LK_GREY_GREY] - sums[LK_GREY] * mean_grey;
        const float per_variance = variance > tiny ? lk_reciprocal(variance) : 0;
        fit.gain.x = with_grey.x * per_variance;
        fit.gain.y = with_grey.y * per_variance;
        fit.offset.x = mean.x - fit.gain.x * mean_grey;
        fit.offset.y = mean.y - fit.gain.y * mean_grey;
        fit.target.x = fit.target.y = 0;
        xx -= sums[LK_X] * mean.x + with_grey.x * fit.gain.x;
        xy -= sums[LK_X] * mean.y + with_grey.x * fit.gain.y;
        yy -= sums[LK_Y] * mean.y + with_grey.y * fit.gain.y;
    }
    fit.flat = lk_is_flat(xx, xy, yy, weight, params);
    const float scale = lk_reciprocal(xx * yy - xy * xy);
    fit.inverse_xx = yy * scale;
    fit.inverse_xy = -xy * scale;
    fit.inverse_yy = xx * scale;
    return fit;
}

PORTABLE float lk_blend_corners(const float *corners, LkVector fraction) {
    return lk_blend(lk_blend(corners[0], corners[1], fraction.x),
                    lk_blend(corners[2], corners[3], fraction.x), fraction.y);
}

PORTABLE float lk_dot(LkVector a, LkVector b) {
    return mul_add(a.x, b.x, a.y * b.y);
}

PORTABLE void lk_search_step(LkSearch *search, const LkFit *fit, LkVector filtered,
                             const LkParams *params) {
    const LkVector mismatch = lk_difference(fit->target, filtered);
    const LkVector step = {mul_add(fit->inverse_xx, mismatch.x, fit->inverse_xy * mismatch.y),
                           mul_add(fit->inverse_xy, mismatch.x, fit->inverse_yy * mismatch.y)};
    const LkVector last = search->last_step, both = {step.x + last.x, step.y + last.y};
    const float limit = params->epsilon * params->epsilon;
    const bool settled = lk_dot(step, step) <= limit;
    // A step that undoes the last one would swing for ever around the point between them.
    const bool swinging = !settled & (lk_dot(both, both) <= limit);
    // Steps are too long by the later window's gain, which a robust search does not know.
    const bool overshot = params->robust & (lk_dot(step, last) < -0.5f * lk_dot(last, last));
    search->pace *= (swinging | overshot) ? 0.5f : 1;
    search->position.x = mul_add(search->pace, step.x, search->position.x);
    search->position.y = mul_add(search->pace, step.y, search->position.y);
    search->last_step = step;
    search->steps_left = (settled | swinging) ? 0 : search->steps_left - 1;
}

// Whether the search is wandering, and so will hardly stay between the same pixels for two steps.
PORTABLE bool lk_is_passing(const LkSearch *search, int steps_at_start) {
    return (steps_at_start - search->steps_left >= 4) &
           (lk_dot(search->last_step, search->last_step) > 0.25f);
}

// Steps until the level is done or the window has left the four pixels that `corners` belong to;
// where `passing`, just once.
PORTABLE void lk_search_between(LkSearch *search, const LkFit *fit, const LkCorners *corners,
                                bool passing, const LkParams *params) {
    const LkVector pixel = {floorf(search->position.x), floorf(search->position.y)};
    LkVector fraction = lk_difference(search->position, pixel);
    do {
        const LkVector filtered = {lk_blend_corners(corners->x, fraction),
                                   lk_blend_corners(corners->y, fraction)};
        lk_search_step(search, fit, filtered, params);
        fraction = lk_difference(search->position, pixel);
    } while (!passing & (search->steps_left > 0) & (fraction.x >= 0) & (fraction.x < 1) &
             (fraction.y >= 0) & (fraction.y < 1));
}

// The correlation is Lin's concordance (1989) of the windows less their means: Pearson's, lowered
// where their contrasts differ, as those of false matches often do.
PORTABLE LkLikeness lk_likeness(const float *sums, LkBounds bounds) {
    const float weight = sums[LK_TAPER];
    const float aa = weight * sums[LK_AA] - sums[LK_A] * sums[LK_A];
    const float ab = weight * sums[LK_AB] - sums[LK_A] * sums[LK_B];
    const float bb = weight * sums[LK_BB] - sums[LK_B] * sums[LK_B];
    const LkLikeness likeness = {sums[LK_DISTANCE] / (float)max_int(lk_sample_count(bounds), 1),
                                 aa + bb > 0 ? 2 * ab / (aa + bb) : 0};
    return likeness;
}
