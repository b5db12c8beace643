#include "tests/stage/lk_reference.h"

typedef struct {
    double x, y;
} Place;

typedef struct {
    double xx, xy, yy;       // over the samples within the earlier frame
    double along_x, along_y; // these and the rest: over the samples within both frames
    double distance, samples;
} Sums;

static bool within(const PyramidLevel *level, double x, double y, int margin) {
    return x >= -margin && y >= -margin && x <= level->width - 1 + margin &&
           y <= level->height - 1 + margin;
}

static double sample(const PyramidLevel *level, double x, double y) {
    const int left = (int)floor(x), top = (int)floor(y);
    double value = 0;
    for (int j = top; j <= top + 1; j++)
        for (int i = left; i <= left + 1; i++)
            value += (1 - fabs(x - i)) * (1 - fabs(y - j)) *
                     level->samples[pixel_index(clamp_int(i, 0, level->width - 1),
                                                clamp_int(j, 0, level->height - 1), level->width)];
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

static Sums sum_window(const PyramidLevel *earlier, Place from, const PyramidLevel *later, Place to,
                       int radius) {
    Sums sums = {0};
    for (int j = -radius; j <= radius; j++) {
        for (int i = -radius; i <= radius; i++) {
            if (!within(earlier, from.x + i, from.y + j, 0))
                continue;
            const Place slope = scharr(earlier, from.x + i, from.y + j);
            sums.xx += slope.x * slope.x;
            sums.xy += slope.x * slope.y;
            sums.yy += slope.y * slope.y;
            if (!within(later, to.x + i, to.y + j, 0))
                continue;
            const double difference =
                sample(earlier, from.x + i, from.y + j) - sample(later, to.x + i, to.y + j);
            sums.along_x += difference * slope.x;
            sums.along_y += difference * slope.y;
            sums.distance += fabs(difference);
            sums.samples++;
        }
    }
    return sums;
}

// Moves `to`, and returns false for a flat window.
static bool search_level(const LkParams *params, const PyramidLevel *earlier, Place from,
                         const PyramidLevel *later, Place *to) {
    const int radius = params->window / 2;
    const Sums own = sum_window(earlier, from, earlier, from, radius);
    const double weakest = (own.xx + own.yy - hypot(own.xx - own.yy, 2 * own.xy)) / 2;
    if (weakest / (32 * 32 * params->window * params->window) < params->min_eigenvalue)
        return false;

    const double determinant = own.xx * own.yy - own.xy * own.xy;
    Place last = {0, 0};
    for (int i = 0; i < params->iterations && within(later, to->x, to->y, radius); i++) {
        const Sums sums = sum_window(earlier, from, later, *to, radius);
        const Place step = {(own.yy * sums.along_x - own.xy * sums.along_y) / determinant,
                            (own.xx * sums.along_y - own.xy * sums.along_x) / determinant};
        *to = (Place){to->x + step.x, to->y + step.y};
        if (hypot(step.x, step.y) <= params->epsilon)
            break;
        if (hypot(step.x + last.x, step.y + last.y) <= params->epsilon) {
            *to = (Place){to->x - step.x / 2, to->y - step.y / 2};
            break;
        }
        last = step;
    }
    return true;
}

LkTrack lk_reference_follow(const LkParams *params, const Pyramid *earlier, const Pyramid *later,
                            LkTrack track) {
    if (track.status != LK_NEW && track.status != LK_OK)
        return (LkTrack){track.x, track.y, 0, LK_GONE};
    if (!within(&earlier->levels[0], track.x, track.y, 0))
        return (LkTrack){track.x, track.y, 0, LK_OUTSIDE};

    Place from = {0, 0}, to = {0, 0};
    bool textured = false;
    for (int k = earlier->level_count - 1; k >= 0; k--) {
        const Place guess = {2 * (to.x - from.x), 2 * (to.y - from.y)};
        from = (Place){ldexp(track.x, -k), ldexp(track.y, -k)};
        to = (Place){from.x + guess.x, from.y + guess.y};
        textured = search_level(params, &earlier->levels[k], from, &later->levels[k], &to);
    }
    if (!textured || !within(&later->levels[0], to.x, to.y, 0))
        return (LkTrack){track.x, track.y, 0, textured ? LK_OUTSIDE : LK_FLAT};
    const Sums sums =
        sum_window(&earlier->levels[0], from, &later->levels[0], to, params->window / 2);
    return (LkTrack){(float)to.x, (float)to.y, (float)(sums.distance / sums.samples), LK_OK};
}
