#include "kernels/model/consensus.h"

#include <stdlib.h>

enum {
    SCORE_BLOCK = 32,   // pairs scored between two chances to give up
    GROWTH_PAIRS = 256, // inliers that are enough to steer the search
    GROWTH_ROUNDS = 4,  // at most
    MIN_SAMPLES = 32,   // a sample of inliers can still be too noisy to grow from
    NOISE_PAIRS = 255,  // inliers whose median error stands for the noise
    POLISH_ROUNDS = 6,
};

// Gives up, with no inliers, once the pairs so far fall clearly short of `rival_share` (Capel
// 2005).
static Consensus score_model(const Search *search, const Matrix *model, double rival_share) {
    const double deviations = 2.5, scale = 1 / (search->threshold * search->threshold);
    Consensus consensus = {.model = *model};
    for (size_t done = 0; done < search->count;) {
        const size_t end = done + SCORE_BLOCK < search->count ? done + SCORE_BLOCK : search->count;
        for (; done < end; done++) {
            const Residual residual = pair_residual(search->kind, model, &search->pairs[done]);
            if (residual_is_within(residual, search->threshold)) {
                consensus.inlier_count++;
                consensus.score += 1 - scale * residual_squared(residual);
            }
        }
        const double expected = rival_share * (double)done;
        if ((double)consensus.inlier_count < expected - deviations * sqrt(expected))
            return (Consensus){0};
    }
    return consensus;
}

// Least squares over the first `most` pairs within `reach`. Dividing by each residual's divisor
// turns algebraic errors into distances, and Cauchy's weight halves at `noise`.
static bool refit(const Search *search, double reach, double noise, size_t most, Matrix *model) {
    Moments moments = {0};
    for (size_t i = 0; i < search->count && moments.count < most; i++) {
        const Residual residual = pair_residual(search->kind, model, &search->pairs[i]);
        if (residual_is_within(residual, reach))
            moments_add(&moments, &search->pairs[i],
                        1 / (residual.divisor + residual.algebraic / (noise * noise)));
    }
    return solve_moments(search->kind, &moments, model);
}

Consensus consensus_grow(const Search *search, const Matrix *model) {
    static const double reaches[] = {3, 2, 1, 1}; // in thresholds
    const double worthwhile_gain = 1.01;
    Consensus best = score_model(search, model, 0);
    for (int round = 0; round < GROWTH_ROUNDS; round++) {
        Matrix refined = best.model;
        for (size_t i = 0; i < COUNT_OF(reaches); i++) {
            const double reach = reaches[i] * search->threshold;
            if (!refit(search, reach, reach / 2, GROWTH_PAIRS, &refined))
                break;
        }
        const Consensus grown = score_model(search, &refined, 0);
        const bool goes_on = grown.score > worthwhile_gain * best.score;
        if (grown.score > best.score)
            best = grown;
        if (!goes_on)
            break;
    }
    return best;
}

static int solve_random_sample(const Search *search, Matrix models[MAX_SOLUTIONS]) {
    size_t chosen[MAX_SAMPLE_SIZE];
    Pair sample[MAX_SAMPLE_SIZE] = {0};
    for (size_t count = 0; count < search_sample_size(search);) {
        chosen[count] = random_below(search->random, search->count);
        sample[count] = search->pairs[chosen[count]];
        size_t first = 0;
        while (chosen[first] != chosen[count])
            first++;
        count += first == count;
    }
    if (!search->plane)
        return solve_sample(search->kind, sample, search->threshold, models);
    models[0] = solve_parallax(search->plane, sample);
    return 1;
}

static double samples_needed(const Search *search, size_t found) {
    const size_t sought = found > search->least_inliers ? found : search->least_inliers;
    double all_inliers = 1;
    for (size_t i = 0; i < search_sample_size(search); i++)
        all_inliers *= fmin(fmax((double)sought - (double)i, 1) / (double)(search->count - i), 1);
    return MIN_SAMPLES + log1p(-search->confidence) / log1p(-all_inliers);
}

Consensus consensus_find(const Search *search) {
    // A sample competes with other samples: against a refined model, few would get their turn.
    Consensus best = {0}, best_sample = {0};
    if (search->count < search_sample_size(search))
        return best;
    double needed = samples_needed(search, 0);
    for (int drawn = 0; drawn < search->max_samples && drawn < needed; drawn++) {
        Matrix models[MAX_SOLUTIONS];
        const int count = solve_random_sample(search, models);
        for (int i = 0; i < count; i++) {
            const Consensus sample =
                score_model(search, &models[i], best_sample.score / (double)search->count);
            if (sample.score <= best_sample.score)
                continue;
            best_sample = sample;
            const Consensus grown = search->plane ? sample : consensus_grow(search, &sample.model);
            if (grown.score > best.score) {
                best = grown;
                needed = samples_needed(search, best.inlier_count);
            }
        }
    }
    return best;
}

static int compare_doubles(const void *first, const void *second) {
    const double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

double consensus_noise(const Search *search, const Matrix *model) {
    double squares[NOISE_PAIRS] = {0};
    size_t count = 0;
    for (size_t i = 0; i < search->count && count < NOISE_PAIRS; i++) {
        const Residual residual = pair_residual(search->kind, model, &search->pairs[i]);
        if (residual_is_within(residual, search->threshold))
            squares[count++] = residual_squared(residual);
    }
    qsort(squares, count, sizeof *squares, compare_doubles);
    return sqrt(squares[count / 2]);
}

Consensus consensus_polish(const Search *search, const Matrix *model) {
    const double medians_to_halve = 1.5, medians_to_reach = 6, least_noise = 1e-3;
    const double tolerable_loss = 0.8;
    Matrix polished = *model;
    for (int round = 0; round < POLISH_ROUNDS; round++) {
        const double median = consensus_noise(search, &polished) + least_noise * search->threshold;
        const size_t most = round + 2 < POLISH_ROUNDS ? 4 * (size_t)GROWTH_PAIRS : search->count;
        if (!refit(search, fmin(medians_to_reach * median, search->threshold),
                   medians_to_halve * median, most, &polished))
            break;
    }
    // Where the inliers hardly fix the model, the algebraic fit can stray from them.
    const Consensus before = score_model(search, model, 0);
    const Consensus after = score_model(search, &polished, 0);
    return after.score >= tolerable_loss * before.score ? after : before;
}
