// The search for one point, apart from the sums over its window, which each back end makes in its
// own way. Comparisons are written so that a NaN ends a track.
#pragma once

#include "kernels/lk/lk.h"
#include "kernels/shared/pyramid.h"

typedef struct {
    float x, y;
} LkVector;

// Sums of the products of the gradient's components.
typedef struct {
    float xx, xy, yy;
} LkTensor;

// A window along one axis of a level.
typedef struct {
    int origin;     // its first sample lies between this pixel and the next,
    float fraction; // this far along
    int begin, end; // the samples that count
} LkSpan;

typedef struct {
    LkSpan x, y;
} LkPlacement;

typedef struct {
    LkVector position; // in pixels of the current level
    LkVector last_step;
    LkTensor inverse;
    int steps_left; // 0 once the level is done
    bool flat;
} LkSearch;

PORTABLE float lk_blend(float a, float b, float fraction) {
    return mul_add(fraction, b - a, a);
}

// Scharr's weights across a central difference, which make it a slope in grey levels a pixel.
#define LK_SIDE_WEIGHT (3.0f / 32)
#define LK_CENTRE_WEIGHT (10.0f / 32)

PORTABLE LkSpan lk_span(float centre, int window, int side) {
    const float whole = floorf(centre), fraction = centre - whole;
    const int origin = (int)whole - window / 2;
    const LkSpan span = {origin, fraction, max_int(-origin, 0),
                         min_int(side - origin - (fraction > 0), window)};
    return span;
}

// Only samples within the level count.
PORTABLE LkPlacement lk_place(LkVector centre, int window, const PyramidLevel *level) {
    const LkPlacement placement = {lk_span(centre.x, window, level->width),
                                   lk_span(centre.y, window, level->height)};
    return placement;
}

// The same in the later frame, where a sample must also have counted in the earlier one.
PORTABLE LkPlacement lk_place_later(LkVector centre, int window, const PyramidLevel *level,
                                    const LkPlacement *earlier) {
    LkPlacement later = lk_place(centre, window, level);
    later.x.begin = max_int(later.x.begin, earlier->x.begin);
    later.y.begin = max_int(later.y.begin, earlier->y.begin);
    later.x.end = min_int(later.x.end, earlier->x.end);
    later.y.end = min_int(later.y.end, earlier->y.end);
    return later;
}

PORTABLE bool lk_counts(const LkSpan *span, int index) {
    return index >= span->begin && index < span->end;
}

PORTABLE int lk_sample_count(const LkPlacement *placement) {
    return (placement->x.end - placement->x.begin) * (placement->y.end - placement->y.begin);
}

// Free of branches, as it lies between one step and the next.
PORTABLE bool lk_within(LkVector point, const PyramidLevel *level, int margin) {
    return (point.x >= (float)-margin) & (point.x <= (float)(level->width - 1 + margin)) &
           (point.y >= (float)-margin) & (point.y <= (float)(level->height - 1 + margin));
}

PORTABLE LkVector lk_on_level(const LkTrack *track, int level) {
    const float scale = 1 / (float)(1 << level);
    const LkVector point = {track->x * scale, track->y * scale};
    return point;
}

// LK_OK for a track that can be followed out of `frame`, and otherwise its next status.
PORTABLE LkStatus lk_admit(const LkTrack *track, const PyramidLevel *frame) {
    if (track->status != LK_NEW && track->status != LK_OK)
        return LK_GONE;
    return lk_within(lk_on_level(track, 0), frame, 0) ? LK_OK : LK_OUTSIDE;
}

PORTABLE bool lk_is_flat(LkTensor tensor, const LkParams *params) {
    const float gradient_unit = 32;
    // Whatever the threshold, an inverse must not be made of rounding errors.
    const float least_trace = 1e-6f, least_share = 1e-6f;
    const float trace = tensor.xx + tensor.yy, gap = tensor.xx - tensor.yy;
    const float weakest = (trace - sqrtf(gap * gap + 4 * tensor.xy * tensor.xy)) / 2;
    const float least = params->min_eigenvalue * gradient_unit * gradient_unit *
                        (float)(params->window * params->window);
    return !(weakest >= least && trace > least_trace && weakest > least_share * trace);
}

// Starts a level from where the coarser one ended. A flat level only hands that guess on.
PORTABLE LkSearch lk_search_begin(LkVector coarser, LkTensor tensor, const LkParams *params,
                                  const PyramidLevel *level) {
    LkSearch search = {
        {2 * coarser.x, 2 * coarser.y}, {0, 0}, {0, 0, 0}, 0, lk_is_flat(tensor, params)};
    if (search.flat || !lk_within(search.position, level, params->window / 2))
        return search;
    const float scale = 1 / (tensor.xx * tensor.yy - tensor.xy * tensor.xy);
    search.inverse.xx = tensor.yy * scale;
    search.inverse.xy = -tensor.xy * scale;
    search.inverse.yy = tensor.xx * scale;
    search.steps_left = params->iterations;
    return search;
}

// `mismatch` is the sum of gradient * (earlier - later), with the window at the search's position.
PORTABLE void lk_search_step(LkSearch *search, LkVector mismatch, const LkParams *params,
                             const PyramidLevel *level) {
    const LkTensor inverse = search->inverse;
    const LkVector step = {inverse.xx * mismatch.x + inverse.xy * mismatch.y,
                           inverse.xy * mismatch.x + inverse.yy * mismatch.y};
    const LkVector both = {step.x + search->last_step.x, step.y + search->last_step.y};
    const float limit = params->epsilon * params->epsilon;
    const bool settled = step.x * step.x + step.y * step.y <= limit;
    // A step that undoes the last one would swing for ever around the point between them.
    const bool swinging = !settled && both.x * both.x + both.y * both.y <= limit;
    const float share = swinging ? 0.5f : 1;
    search->position.x += share * step.x;
    search->position.y += share * step.y;
    search->last_step = step;
    const bool near = lk_within(search->position, level, params->window / 2);
    search->steps_left = (settled | swinging | !near) ? 0 : search->steps_left - 1;
}

// The status after the search on level 0.
PORTABLE LkStatus lk_verdict(const LkSearch *search, const PyramidLevel *frame) {
    if (search->flat)
        return LK_FLAT;
    return lk_within(search->position, frame, 0) ? LK_OK : LK_OUTSIDE;
}

PORTABLE LkTrack lk_ended(const LkTrack *track, LkStatus status) {
    const LkTrack ended = {track->x, track->y, 0, status};
    return ended;
}
