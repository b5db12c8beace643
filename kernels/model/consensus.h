// The search for the model with the best score.
#pragma once

#include "kernels/model/solvers.h"

typedef struct {
    ModelKind kind;
    const Pair *pairs; // in random order, so that the first few stand for all
    size_t count;
    double threshold;
    double separation; // points that are nearer may be the same one
    int max_samples;
    double confidence;
    size_t least_inliers; // a model with fewer is not worth sampling for
    uint64_t *random;     // the generator's state
    const Matrix *plane;  // optional: a homography that the fundamental matrix must agree with
} Search;

typedef struct {
    Matrix model;
    size_t inlier_count; // 0 where no sample gave a model
    double score;        // each inlier adds up to 1, by its squared error
} Consensus;

// Uniform in [0, count), for a count under 2^32: SplitMix64 (Steele, Lea and Flood 2014).
static inline size_t random_below(uint64_t *state, size_t count) {
    uint64_t bits = *state += 0x9e3779b97f4a7c15u;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9u;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebu;
    return (size_t)(((bits ^ bits >> 31) >> 32) * count >> 32);
}

static inline bool search_accepts(const Search *search, const Matrix *model, const Pair *pair) {
    return residual_is_within(pair_residual(search->kind, model, pair), search->threshold);
}

static inline size_t search_sample_size(const Search *search) {
    return search->plane ? 2 : solver_sample_size(search->kind);
}

Consensus consensus_find(const Search *search);

// A model's consensus after local refinement.
Consensus consensus_grow(const Search *search, const Matrix *model);

// The median error of a model's inliers.
double consensus_noise(const Search *search, const Matrix *model);

// The last fit, to all inliers, weighted by the noise that they show. Pairs that are only just
// within the threshold, as on an object that moves slowly, then hardly pull the model.
Consensus consensus_polish(const Search *search, const Matrix *model);
