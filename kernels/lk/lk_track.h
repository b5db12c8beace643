// One track from frame to frame: the levels, the checks and the retries. A back end includes this
// after it has defined, for its own type `Window`, what visits many pixels or cells:
//
//   LkParams window_params(Window *, params)       the same, with what is known when compiling
//   LkFit window_take(Window *, params, earlier level, placement, bounds)
//   LkCorners window_filter(Window *, params, later level, placement, passing)
//     where passing, the corners need only blend to the right value at this placement
//   LkLikeness window_compare(Window *, params, earlier, its placement, later, its, bounds)
//   uint32_t nearest_guide(job, point, quadrant)   the least lk_guide_rank() of a quadrant
//   bool uniform(bool)                             marks a branch that all of a warp takes alike
#pragma once

#include "kernels/lk/guides_math.h"

#ifdef __cplusplus
#define FOR_ANY_WINDOW                                                                             \
    template <typename Window>                                                                     \
    __device__ __forceinline__
#else
#define FOR_ANY_WINDOW static inline
#endif

typedef struct {
    LkVector position;
    LkLikeness likeness;
    LkStatus status;
} LkMatch;

// Part of a search: down from level `top` to `bottom`, in at most `steps` on each. `position`, in
// pixels of the frame, is where the levels above have led.
typedef struct {
    LkVector position;
    int top, bottom, steps;
} LkLeg;

// A whole search from `guess`. A retry's guess is either near or wrong.
PORTABLE LkLeg lk_whole_way(const LkFollowJob *job, LkVector guess) {
    const int steps = job->params.iterations;
    const LkLeg leg = {guess, job->retrying ? 0 : job->later.level_count - 1, 0,
                       job->retrying ? min_int(steps, LK_RETRY_STEPS) : steps};
    return leg;
}

// Moves `*position` over one level, and returns false for a flat window. Samples that have left the
// later level stay out, so the window is taken again only when it shrinks.
FOR_ANY_WINDOW bool lk_search_level(Window *window, const LkParams *params,
                                    const PyramidLevel *earlier, LkVector centre,
                                    const PyramidLevel *later, int steps, LkVector *position) {
    const int side = params->window;
    const LkPlacement home = lk_place(centre, side);
    LkBounds bounds = lk_clip(lk_whole_window(side), &home, earlier, LK_GRADIENT_REACH);
    LkSearch search = {*position, {0, 0}, 1, steps};
    LkFit fit = {{0, 0}, {0, 0}, {0, 0}, 0, 0, 0, false};
    int samples_taken = -1;
    while (uniform((search.steps_left > 0) & lk_within(search.position, later, side / 2))) {
        const LkPlacement at = lk_place(search.position, side);
        bounds = lk_clip(bounds, &at, later, 0);
        if (uniform(lk_sample_count(bounds) != samples_taken)) {
            samples_taken = lk_sample_count(bounds);
            fit = window_take(window, params, earlier, &home, bounds);
            if (uniform(fit.flat))
                break;
        }
        // Robust searches wander too seldom to repay the test.
        const bool passing = !params->robust && uniform(lk_is_passing(&search, steps));
        const LkCorners corners = window_filter(window, params, later, &at, passing);
        lk_search_between(&search, &fit, &corners, passing, params);
    }
    *position = search.position;
    return !fit.flat;
}

// A flat coarse level only hands its guess on.
FOR_ANY_WINDOW LkMatch lk_search(Window *window, const LkParams *params, const Pyramid *earlier,
                                 LkVector point, const Pyramid *later, LkLeg leg) {
    float scale = 0.5f / (float)(1 << leg.top);
    LkVector position = lk_scaled(leg.position, scale);
    bool textured = true;
    for (int k = leg.top; k >= leg.bottom; k--) {
        scale *= 2;
        position = lk_scaled(position, 2);
        const PyramidLevel from = earlier->levels[k], to = later->levels[k];
        textured = lk_search_level(window, params, &from, lk_scaled(point, scale), &to, leg.steps,
                                   &position);
    }
    LkMatch match = {lk_scaled(position, (float)(1 << leg.bottom)), {0, 0}, LK_OK};
    if (leg.bottom == 0 && !lk_keep_inside(&match.position, &later->levels[0]))
        match.status = LK_OUTSIDE;
    else if (!textured)
        match.status = LK_FLAT;
    return match;
}

FOR_ANY_WINDOW LkLikeness lk_compare(Window *window, const LkFollowJob *job, LkVector point,
                                     LkVector found) {
    const PyramidLevel *earlier = &job->earlier.levels[0], *later = &job->later.levels[0];
    const int side = job->params.window;
    const LkPlacement home = lk_place(point, side), at = lk_place(found, side);
    const LkBounds bounds =
        lk_clip(lk_clip(lk_whole_window(side), &home, earlier, 0), &at, later, 0);
    return window_compare(window, &job->params, earlier, &home, later, &at, bounds);
}

// Runs a leg, and checks the match where that was the last. `motion` is what the search assumed at
// its start. Both directions share a loop, so that a kernel holds one copy of the search.
FOR_ANY_WINDOW LkMatch lk_attempt(Window *window, const LkFollowJob *job, LkVector point,
                                  LkVector motion, LkLeg leg) {
    const LkParams own = window_params(window, job->params), *params = &own;
    const float least = job->retrying ? lk_retry_correlation(params) : params->min_correlation;
    LkMatch match = {point, {0, 0}, LK_OK};
    for (bool backward = false;; backward = true) {
        const LkMatch found =
            lk_search(window, params, backward ? &job->later : &job->earlier, match.position,
                      backward ? &job->earlier : &job->later, leg);
        if (backward) {
            const LkVector miss = lk_difference(found.position, point);
            const float tolerance = params->backward_tolerance;
            if (found.status == LK_FLAT || !(lk_dot(miss, miss) <= tolerance * tolerance))
                match.status = LK_BACKWARD;
            // A window's bias is the same both ways, and would add up along a track. The mean of
            // the two motions is free of it.
            match.position = lk_difference(match.position, lk_scaled(miss, 0.5f));
            if (match.status == LK_OK && !lk_keep_inside(&match.position, &job->later.levels[0]))
                match.status = LK_OUTSIDE;
            return match;
        }
        match = found;
        if (uniform((match.status != LK_OK) | (leg.bottom > 0)))
            return match;
        match.likeness = lk_compare(window, job, point, match.position);
        if (least > 0 && !(match.likeness.correlation >= least))
            match.status = LK_RESIDUAL;
        if (uniform((match.status != LK_OK) | (params->backward_tolerance == 0)))
            return match;
        leg = lk_whole_way(job, lk_difference(match.position, motion));
    }
}

PORTABLE bool lk_is_masked(const LkFollowJob *job, LkVector point) {
    return job->mask && !job->mask[pixel_index((int)roundf(point.x), (int)roundf(point.y),
                                               job->later.levels[0].width)];
}

// LK_OK for a track that can be followed out of the earlier frame, and otherwise its next status.
PORTABLE LkStatus lk_admit(const LkFollowJob *job, const LkTrack *track) {
    if (track->status != LK_NEW && track->status != LK_OK)
        return LK_GONE;
    if (!lk_within(lk_point(track), &job->earlier.levels[0], 0))
        return LK_OUTSIDE;
    return lk_is_masked(job, lk_point(track)) ? LK_MASKED : LK_OK;
}

// The first run makes one attempt, on `leg`. A retry starts from the nearest guide in each
// quadrant, and keeps the match that correlates best; without any it does not give LK_OK.
FOR_ANY_WINDOW LkMatch lk_match(Window *window, const LkFollowJob *job, const LkTrack *track,
                                LkLeg leg) {
    const LkVector point = lk_point(track);
    const LkStatus admitted = lk_admit(job, track);
    const int attempts = admitted != LK_OK ? 0 : job->retrying ? LK_QUADRANTS : 1;
    LkMatch best = {point, {0, -1}, job->retrying ? LK_GONE : admitted};
    for (int attempt = 0; uniform(attempt < attempts); attempt++) {
        LkVector motion = {0, 0};
        if (job->retrying) {
            const uint32_t rank = nearest_guide(job, point, attempt);
            if (uniform(rank == LK_NO_GUIDE))
                continue;
            motion = lk_guide_motion(job, point, attempt, rank);
            leg.position.x = point.x + motion.x;
            leg.position.y = point.y + motion.y;
        }
        const LkMatch match = lk_attempt(window, job, point, motion, leg);
        if (!job->retrying ||
            (match.status == LK_OK && match.likeness.correlation > best.likeness.correlation))
            best = match;
    }
    return best;
}

PORTABLE bool lk_has_work(const LkFollowJob *job, size_t index) {
    return !job->retrying || lk_deserves_retry(job->to[index].status);
}

// Writes the result of a track's last leg. A retry that failed leaves the first run's reason.
PORTABLE void lk_conclude(const LkFollowJob *job, size_t index, const LkMatch *match) {
    if (job->retrying && match->status != LK_OK)
        return;
    const bool masked = match->status == LK_OK && lk_is_masked(job, match->position);
    const LkStatus status = masked ? LK_MASKED : match->status;
    const LkVector place = status == LK_OK ? match->position : lk_point(&job->from[index]);
    const LkTrack track = {place.x, place.y, match->likeness.residual, status};
    job->to[index] = track;
}
