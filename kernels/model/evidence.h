// Whether a consensus says anything about the scene. `scratch` has room for all of a search's
// pairs.
#pragma once

#include "kernels/model/consensus.h"

// With fewer, no model beats chance.
size_t evidence_least_inliers(const Search *search);

// Whether unrelated points would seldom give any model so many inliers.
bool evidence_beats_chance(const Search *search, const Matrix *model, Pair *scratch);

// Whether enough inliers lie off the line that holds most of them to fix the model.
bool evidence_spans_area(const Search *search, const Matrix *model, Pair *scratch);

// Whether most of all points lie on one line, where samples seldom give a model.
bool evidence_is_mostly_line(const Search *search);

// Noise takes the points of a plane a little way off it, along epipolar lines too.
static inline bool evidence_is_off_plane(const Search *search, const Matrix *plane,
                                         const Pair *pair) {
    return !residual_is_within(pair_residual(MODEL_HOMOGRAPHY, plane, pair), 2 * search->threshold);
}

// For a search among the pairs off its plane: whether they fix the epipole.
bool evidence_shows_parallax(const Search *search, const Matrix *model, Pair *scratch);
