#include "kernels/model/evidence.h"

enum { MISMATCH_TRIALS = 4096, LINE_TRIALS = 16, LINE_PAIRS = 128, PARALLAX_PAIRS = 1024 };

// How many models may be expected to pass in a set of unrelated pairs.
static const double FALSE_ALARMS = 0.01;

static double log_choose(size_t count, size_t chosen) {
    double sum = 0;
    for (size_t i = 0; i < chosen; i++)
        sum += log((double)(count - i) / (double)(i + 1));
    return sum;
}

// The fewest inliers that are no accident, where `free` pairs fit by construction and each of the
// others with probability `chance`. More than `count` if no number would do.
static size_t inliers_needed(size_t count, size_t free, double chance) {
    if (count <= free || !(chance < 1))
        return count + 1;
    const size_t trials = count - free;
    const double log_allowed = log(FALSE_ALARMS) - log_choose(count, free);
    double log_exactly = (double)trials * log1p(-chance);
    for (size_t hits = 1; hits <= trials; hits++) {
        const double odds = chance / (1 - chance);
        log_exactly += log(odds * (double)(trials - hits + 1) / (double)hits);
        // Past its peak, the binomial's tail falls faster than a geometric series.
        const double decay = odds * (double)(trials - hits) / (double)(hits + 1);
        if (decay < 1 && log_exactly - log1p(-decay) < log_allowed)
            return free + hits;
    }
    return count + 1;
}

// How often a pair would fit if the second points were spread evenly over their bounds.
static double even_chance(const Search *search) {
    double left = INFINITY, right = -INFINITY, top = INFINITY, bottom = -INFINITY;
    for (const Pair *pair = search->pairs; pair < search->pairs + search->count; pair++) {
        left = pair->xb < left ? pair->xb : left;
        right = pair->xb > right ? pair->xb : right;
        top = pair->yb < top ? pair->yb : top;
        bottom = pair->yb > bottom ? pair->yb : bottom;
    }
    const double band = 2 * search->threshold;
    const double width = right - left + band, height = bottom - top + band;
    const double target =
        search->kind == MODEL_FUNDAMENTAL ? band * fmax(width, height) : M_PI / 4 * band * band;
    return target / (width * height);
}

// How often a pair fits once its second point is swapped for another's. That knows of clustered
// points, but not of rare events, so the even chance is a floor.
static double chance_of_fitting(const Search *search, const Matrix *model) {
    size_t hits = 0;
    for (int trial = 0; trial < MISMATCH_TRIALS; trial++) {
        const size_t i = random_below(search->random, search->count);
        const size_t j = (i + 1 + random_below(search->random, search->count - 1)) % search->count;
        const Pair *first = &search->pairs[i], *second = &search->pairs[j];
        hits +=
            search_accepts(search, model, &(Pair){first->xa, first->ya, second->xb, second->yb});
    }
    return fmax((double)hits / MISMATCH_TRIALS, even_chance(search));
}

size_t evidence_least_inliers(const Search *search) {
    return inliers_needed(search->count, search_sample_size(search), even_chance(search));
}

static bool are_near(const Pair *p, const Pair *q, double distance) {
    return (fabs(p->xa - q->xa) < distance && fabs(p->ya - q->ya) < distance) ||
           (fabs(p->xb - q->xb) < distance && fabs(p->yb - q->yb) < distance);
}

// One corner is often found on several levels and matched alike on all, so pairs that are close
// together count once.
static bool is_distinct(const Search *search, const Pair *pair, const Pair *others, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (are_near(pair, &others[i], search->separation))
            return false;
    return true;
}

// `kept` may be the search's own pairs.
static bool has_distinct_inliers(const Search *search, const Matrix *model, size_t needed,
                                 Pair *kept) {
    size_t count = 0;
    for (size_t i = 0; i < search->count && count < needed; i++) {
        const Pair pair = search->pairs[i];
        if (search_accepts(search, model, &pair) && is_distinct(search, &pair, kept, count))
            kept[count++] = pair;
    }
    return count >= needed;
}

bool evidence_beats_chance(const Search *search, const Matrix *model, Pair *scratch) {
    const size_t needed =
        inliers_needed(search->count, search_sample_size(search), chance_of_fitting(search, model));
    return has_distinct_inliers(search, model, needed, scratch);
}

typedef Vector (*PointOf)(const Pair *pair);

static bool is_on_line(Vector line, Vector point, double distance) {
    const double product = vector_dot(line, point);
    return product * product < distance * distance * (line.x * line.x + line.y * line.y);
}

// Finds a line that holds most of the points, if there is one.
static bool find_main_line(const Search *search, const Pair *pairs, size_t count, PointOf point,
                           Vector *best) {
    size_t most = count / 2;
    for (int trial = 0; trial < LINE_TRIALS; trial++) {
        const Vector from = point(&pairs[random_below(search->random, count)]);
        const Vector to = point(&pairs[random_below(search->random, count)]);
        const Vector line = vector_cross(from, to);
        size_t held = 0;
        for (size_t i = 0; i < count; i++)
            held += is_on_line(line, point(&pairs[i]), search->threshold);
        if (held > most) {
            most = held;
            *best = line;
        }
    }
    return most > count / 2;
}

static bool spans_area_in(const Search *search, const Matrix *model, PointOf point, Pair *scratch) {
    // The pairs that a model can still be bent to, once it fits a line.
    static const size_t free[] = {
        [MODEL_AFFINE] = 1, [MODEL_HOMOGRAPHY] = 1, [MODEL_FUNDAMENTAL] = 4};
    size_t count = 0;
    for (size_t i = 0; i < search->count && count < LINE_PAIRS; i++)
        if (search_accepts(search, model, &search->pairs[i]))
            scratch[count++] = search->pairs[i];
    Vector line = {0};
    if (count == 0 || !find_main_line(search, scratch, count, point, &line))
        return count > 0;
    Search rest = *search;
    rest.pairs = scratch;
    rest.count = 0;
    for (size_t i = 0; i < search->count; i++)
        if (!is_on_line(line, point(&search->pairs[i]), 2 * search->threshold))
            scratch[rest.count++] = search->pairs[i];
    if (rest.count <= free[search->kind])
        return false;
    size_t needed = inliers_needed(rest.count, free[search->kind], chance_of_fitting(&rest, model));
    // A homography has one degree of freedom more, so its second pair only has to meet a line.
    needed += search->kind == MODEL_HOMOGRAPHY && needed < rest.count;
    return has_distinct_inliers(&rest, model, needed, scratch);
}

bool evidence_spans_area(const Search *search, const Matrix *model, Pair *scratch) {
    return search->kind == MODEL_SIMILARITY || (spans_area_in(search, model, pair_a, scratch) &&
                                                spans_area_in(search, model, pair_b, scratch));
}

bool evidence_is_mostly_line(const Search *search) {
    const size_t count = search->count < LINE_PAIRS ? search->count : LINE_PAIRS;
    Vector line;
    return search->kind != MODEL_SIMILARITY &&
           (find_main_line(search, search->pairs, count, pair_a, &line) ||
            find_main_line(search, search->pairs, count, pair_b, &line));
}

bool evidence_shows_parallax(const Search *search, const Matrix *model, Pair *scratch) {
    // Here chance alone fits a good share, so repeats must not count among the trials either.
    Search distinct = *search;
    distinct.pairs = scratch;
    distinct.count = 0;
    double by_direction = 0;
    for (size_t i = 0; i < search->count && distinct.count < PARALLAX_PAIRS; i++) {
        const Pair *pair = &search->pairs[i];
        if (!is_distinct(search, pair, scratch, distinct.count))
            continue;
        scratch[distinct.count++] = *pair;
        // A pair near the plane fits epipolar lines of many directions.
        const Residual parallax = pair_residual(MODEL_HOMOGRAPHY, search->plane, pair);
        if (parallax.divisor > 0)
            by_direction += M_2_PI * asin(search->threshold / sqrt(residual_squared(parallax)));
    }
    if (distinct.count <= search_sample_size(search))
        return false;
    const double chance =
        by_direction / (double)distinct.count + chance_of_fitting(&distinct, model);
    return has_distinct_inliers(&distinct, model,
                                inliers_needed(distinct.count, search_sample_size(search), chance),
                                scratch);
}
