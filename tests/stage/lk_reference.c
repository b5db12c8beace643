#include "tests/stage/lk_reference.h"

#include "tests/support/stage_test.h"

#include <stdlib.h>

typedef struct {
    double x, y;
} Place;

// A sample that counts, by its offset from the window's centre.
typedef struct {
    int i, j;
    double grey, weight;
    Place slope;
} Sample;

typedef struct {
    Place to;
    double residual, correlation;
    LkStatus status;
} Match;

static Sample window[LK_MAX_WINDOW * LK_MAX_WINDOW];

static bool within(const PyramidLevel *level, Place at, double margin) {
    return at.x >= -margin && at.y >= -margin && at.x <= level->width - 1 + margin &&
           at.y <= level->height - 1 + margin;
}

static bool can_sample(const PyramidLevel *level, double x, double y, int reach) {
    return x >= reach && y >= reach && x < level->width - 1 - reach &&
           y < level->height - 1 - reach;
}

static double sample(const PyramidLevel *level, double x, double y) {
    const int left = (int)x, top = (int)y;
    double value = 0;
    for (int j = top; j <= top + 1; j++)
        for (int i = left; i <= left + 1; i++)
            value += (1 - fabs(x - i)) * (1 - fabs(y - j)) *
                     level->samples[pixel_index(i, j, level->width)];
    return value;
}

static Place scharr(const PyramidLevel *level, double x, double y) {
    Place slope = {0, 0};
    for (int i = -1; i <= 1; i++) {
        const double weight = (i == 0 ? 10.0 : 3.0) / 32;
        slope.x += weight * (sample(level, x + 1, y + i) - sample(level, x - 1, y + i));
        slope.y += weight * (sample(level, x + i, y + 1) - sample(level, x + i, y - 1));
    }
    return slope;
}

static double taper(const LkParams *params, int i, int j) {
    const double reach = 1.25 * (params->window - 1) / 2;
    return params->robust ? pow((1 - pow(i / reach, 2)) * (1 - pow(j / reach, 2)), 2) : 1;
}

static int take_window(const LkParams *params, const PyramidLevel *level, Place centre) {
    const int radius = params->window / 2;
    int count = 0;
    for (int j = -radius; j <= radius; j++) {
        for (int i = -radius; i <= radius; i++) {
            const double x = centre.x + i, y = centre.y + j;
            if (!can_sample(level, x, y, 1))
                continue;
            const Place slope = scharr(level, x, y);
            const double damping = 1 + params->robust * pow(hypot(slope.x, slope.y) / 10, 2);
            window[count++] =
                (Sample){i, j, sample(level, x, y), taper(params, i, j) / damping, slope};
        }
    }
    return count;
}

// Takes out of the slopes whatever a constant and the window's greys explain. Returns the weight.
static double discount_lighting(int count) {
    double weight = 0, variance = 0, mean = 0;
    Place mean_slope = {0, 0}, with_grey = {0, 0};
    for (const Sample *s = window; s < window + count; s++) {
        weight += s->weight;
        mean += s->weight * s->grey;
        mean_slope.x += s->weight * s->slope.x;
        mean_slope.y += s->weight * s->slope.y;
    }
    for (const Sample *s = window; s < window + count; s++) {
        const double grey = s->grey - mean / weight;
        variance += s->weight * grey * grey;
        with_grey.x += s->weight * grey * s->slope.x;
        with_grey.y += s->weight * grey * s->slope.y;
    }
    for (Sample *s = window; s < window + count; s++) {
        const double share = variance > 1e-3 ? (s->grey - mean / weight) / variance : 0;
        s->slope.x -= mean_slope.x / weight + share * with_grey.x;
        s->slope.y -= mean_slope.y / weight + share * with_grey.y;
    }
    return weight;
}

// One Gauss-Newton step; false for a flat window.
static bool find_step(const LkParams *params, int count, const PyramidLevel *later, Place to,
                      Place *step) {
    const double weight =
        params->robust ? discount_lighting(count) : params->window * params->window;
    double xx = 0, xy = 0, yy = 0;
    Place along = {0, 0};
    for (const Sample *s = window; s < window + count; s++) {
        const double difference = s->grey - sample(later, to.x + s->i, to.y + s->j);
        xx += s->weight * s->slope.x * s->slope.x;
        xy += s->weight * s->slope.x * s->slope.y;
        yy += s->weight * s->slope.y * s->slope.y;
        along.x += s->weight * s->slope.x * difference;
        along.y += s->weight * s->slope.y * difference;
    }
    const double weakest = (xx + yy - hypot(xx - yy, 2 * xy)) / 2;
    if (!(weakest > 32 * 32 * weight * params->min_eigenvalue && weakest > 1e-3))
        return false;
    const double determinant = xx * yy - xy * xy;
    *step = (Place){(yy * along.x - xy * along.y) / determinant,
                    (xx * along.y - xy * along.x) / determinant};
    return true;
}

// Moves `to`, and returns false for a flat window.
static bool search_level(const LkParams *params, const PyramidLevel *earlier, Place from,
                         const PyramidLevel *later, Place *to) {
    int count = take_window(params, earlier, from);
    Place last = {0, 0};
    double pace = 1;
    for (int k = 0; k < params->iterations && within(later, *to, (params->window - 1) / 2.0); k++) {
        const int before = count;
        count = 0;
        for (const Sample *s = window; s < window + before; s++)
            if (can_sample(later, to->x + s->i, to->y + s->j, 0))
                window[count++] = *s;
        Place step;
        if (!find_step(params, count, later, *to, &step))
            return false;
        const bool settled = hypot(step.x, step.y) <= params->epsilon;
        const bool swings = !settled && hypot(step.x + last.x, step.y + last.y) <= params->epsilon;
        const double undone = -(step.x * last.x + step.y * last.y);
        if (swings || (params->robust && undone > (last.x * last.x + last.y * last.y) / 2))
            pace /= 2;
        *to = (Place){to->x + pace * step.x, to->y + pace * step.y};
        if (settled || swings)
            break;
        last = step;
    }
    return true;
}

static bool search(const LkParams *params, const Pyramid *earlier, Place from, const Pyramid *later,
                   Place *to, int top) {
    bool textured = false;
    for (int k = top; k >= 0; k--) {
        Place found = {ldexp(to->x, -k), ldexp(to->y, -k)};
        textured =
            search_level(params, &earlier->levels[k], (Place){ldexp(from.x, -k), ldexp(from.y, -k)},
                         &later->levels[k], &found);
        *to = (Place){ldexp(found.x, k), ldexp(found.y, k)};
    }
    return textured;
}

static void compare(const LkScene *scene, Place from, Match *match) {
    const PyramidLevel *earlier = &scene->earlier.levels[0], *later = &scene->later.levels[0];
    const int radius = scene->params.window / 2;
    double count = 0, distance = 0, n = 0, sa = 0, sb = 0, aa = 0, ab = 0, bb = 0;
    for (int j = -radius; j <= radius; j++) {
        for (int i = -radius; i <= radius; i++) {
            const Place p = {from.x + i, from.y + j}, q = {match->to.x + i, match->to.y + j};
            if (!can_sample(earlier, p.x, p.y, 0) || !can_sample(later, q.x, q.y, 0))
                continue;
            const double a = sample(earlier, p.x, p.y), b = sample(later, q.x, q.y);
            const double weight = taper(&scene->params, i, j);
            count++;
            distance += fabs(a - b);
            n += weight;
            sa += weight * a;
            sb += weight * b;
            aa += weight * a * a;
            ab += weight * a * b;
            bb += weight * b * b;
        }
    }
    match->residual = distance / count;
    match->correlation = 2 * (n * ab - sa * sb) / (n * aa - sa * sa + n * bb - sb * sb);
}

static Match attempt(const LkScene *scene, Place from, Place motion, bool retry) {
    LkParams own = scene->params;
    const LkParams *params = &own;
    own.iterations = retry ? min_int(own.iterations, 8) : own.iterations;
    const int top = retry ? 0 : scene->earlier.level_count - 1;
    const double least = retry ? (1 + own.min_correlation) / 2 : own.min_correlation;
    Match match = {.to = {from.x + motion.x, from.y + motion.y}, .status = LK_OK};
    const bool textured = search(params, &scene->earlier, from, &scene->later, &match.to, top);
    if (!within(&scene->later.levels[0], match.to, 1e-3))
        return (Match){.status = LK_OUTSIDE};
    if (!textured)
        return (Match){.status = LK_FLAT};
    compare(scene, from, &match);
    Place back = {match.to.x - motion.x, match.to.y - motion.y};
    if (least > 0 && !(match.correlation >= least))
        match.status = LK_RESIDUAL;
    if (match.status != LK_OK || params->backward_tolerance == 0)
        return match;
    if (!search(params, &scene->later, match.to, &scene->earlier, &back, top) ||
        hypot(back.x - from.x, back.y - from.y) > params->backward_tolerance)
        match.status = LK_BACKWARD;
    match.to = (Place){match.to.x + (from.x - back.x) / 2, match.to.y + (from.y - back.y) / 2};
    if (match.status == LK_OK && !within(&scene->later.levels[0], match.to, 1e-3))
        match.status = LK_OUTSIDE;
    return match;
}

static bool is_masked(const LkScene *scene, Place at) {
    const int width = scene->later.levels[0].width;
    return scene->mask && !scene->mask[pixel_index((int)lround(at.x), (int)lround(at.y), width)];
}

static LkTrack conclude(const LkScene *scene, LkTrack track, Match match) {
    if (match.status == LK_OK && !is_masked(scene, match.to))
        return (LkTrack){(float)match.to.x, (float)match.to.y, (float)match.residual, LK_OK};
    return (LkTrack){track.x, track.y, (float)match.residual,
                     match.status == LK_OK ? LK_MASKED : match.status};
}

static LkTrack follow(const LkScene *scene, LkTrack track) {
    const Place from = {track.x, track.y};
    if (track.status != LK_NEW && track.status != LK_OK)
        return (LkTrack){track.x, track.y, 0, LK_GONE};
    if (!within(&scene->earlier.levels[0], from, 0))
        return (LkTrack){track.x, track.y, 0, LK_OUTSIDE};
    if (is_masked(scene, from))
        return (LkTrack){track.x, track.y, 0, LK_MASKED};
    return conclude(scene, track, attempt(scene, from, (Place){0, 0}, false));
}

// The nearest followed track in a quadrant, among those that are the first in their cells and lie
// fewer than 8 cells away; `count` for none.
static size_t find_guide(const LkScene *scene, const LkTrack *from, const LkTrack *first_run,
                         size_t count, size_t own, int quadrant) {
    const PyramidLevel *frame = &scene->earlier.levels[0];
    const int cell = divide_up(max_int(frame->width, frame->height), 64);
    size_t guide = count;
    int least = INT32_MAX;
    for (size_t i = 0; i < count; i++) {
        if (first_run[i].status != LK_OK)
            continue;
        const int column = (int)from[i].x / cell, row = (int)from[i].y / cell;
        bool first = true;
        for (size_t j = 0; j < i; j++)
            first &= first_run[j].status != LK_OK || (int)from[j].x / cell != column ||
                     (int)from[j].y / cell != row;
        const float dx = from[i].x - from[own].x, dy = from[i].y - from[own].y;
        const int across = abs(column - (int)from[own].x / cell);
        const int down = abs(row - (int)from[own].y / cell);
        const int rank = (int)(fabsf(dx) + fabsf(dy)) * 64 + down * 8 + across;
        if (first && across < 8 && down < 8 && (dx < 0) + 2 * (dy < 0) == quadrant &&
            rank < least) {
            least = rank;
            guide = i;
        }
    }
    return guide;
}

void lk_reference_follow(const LkScene *scene, const LkTrack *from, LkTrack *to, size_t count) {
    LkTrack *first_run = test_host_array(count, sizeof *first_run);
    for (size_t i = 0; i < count; i++)
        to[i] = first_run[i] = follow(scene, from[i]);
    for (size_t i = 0; scene->params.retry && i < count; i++) {
        const Place point = {from[i].x, from[i].y};
        const LkStatus status = to[i].status;
        if ((status != LK_OUTSIDE && status != LK_RESIDUAL && status != LK_BACKWARD) ||
            !within(&scene->earlier.levels[0], point, 0))
            continue;
        double best = -1;
        for (int quadrant = 0; quadrant < 4; quadrant++) {
            const size_t guide = find_guide(scene, from, first_run, count, i, quadrant);
            if (guide == count)
                continue;
            const Place motion = {first_run[guide].x - from[guide].x,
                                  first_run[guide].y - from[guide].y};
            const Match match = attempt(scene, point, motion, true);
            if (match.status == LK_OK && match.correlation > best) {
                best = match.correlation;
                to[i] = conclude(scene, from[i], match);
            }
        }
    }
}
