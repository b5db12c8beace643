#include "kernels/model/model.h"

#include "common/base/memory.h"
#include "kernels/model/evidence.h"

#include <stdlib.h>

enum { FRAMING_PAIRS = 63, PLANE_SAMPLES = 200 };

const char *const MODEL_KIND_NAMES[] = {"none",       "similarity",  "affine",
                                        "homography", "fundamental", NULL};
const char *const MODEL_STATUS_NAMES[] = {"ok", "few", "degenerate", "chance", "planar"};

const ModelParams MODEL_DEFAULT = {.threshold = 3, .max_samples = 50000, .confidence = 0.999f};

// From pixels to the solvers' coordinates. Both pictures share the scale, and so the threshold.
typedef struct {
    PointPair centre;
    double scale;
} Framing;

typedef struct {
    Search search;
    Pair *scratch, *off_plane; // room for all pairs in each
    Consensus best;
    Matrix plane; // where the status is MODEL_PLANAR
} Fit;

static int compare_floats(const void *first, const void *second) {
    const float a = *(const float *)first, b = *(const float *)second;
    return (a > b) - (a < b);
}

// Quartiles of some of the pairs, which no wild point can spoil.
static Framing find_framing(const PointPair *pairs, size_t count, double threshold) {
    const size_t taken = count < FRAMING_PAIRS ? count : FRAMING_PAIRS;
    float values[4][FRAMING_PAIRS];
    for (size_t i = 0; i < taken; i++) {
        const PointPair *pair = &pairs[i * count / taken];
        values[0][i] = pair->xa;
        values[1][i] = pair->ya;
        values[2][i] = pair->xb;
        values[3][i] = pair->yb;
    }
    double spread = threshold;
    for (int axis = 0; axis < 4; axis++) {
        qsort(values[axis], taken, sizeof(float), compare_floats);
        spread += ((double)values[axis][3 * taken / 4] - values[axis][taken / 4]) / 4;
    }
    const size_t middle = taken / 2;
    return (Framing){{values[0][middle], values[1][middle], values[2][middle], values[3][middle]},
                     1 / spread};
}

static Pair frame_pair(const Framing *framing, const PointPair *pair) {
    const PointPair *centre = &framing->centre;
    return (Pair){((double)pair->xa - centre->xa) * framing->scale,
                  ((double)pair->ya - centre->ya) * framing->scale,
                  ((double)pair->xb - centre->xb) * framing->scale,
                  ((double)pair->yb - centre->yb) * framing->scale};
}

static Matrix in_pixels(const Framing *framing, ModelKind kind, Matrix model) {
    const PointPair *centre = &framing->centre;
    const Matrix of_a = {{1, 0, -centre->xa, 0, 1, -centre->ya, 0, 0, 1 / framing->scale}};
    const Matrix of_b = {{1, 0, -centre->xb, 0, 1, -centre->yb, 0, 0, 1 / framing->scale}};
    model =
        matrix_product(kind == MODEL_FUNDAMENTAL ? matrix_transposed(of_b) : matrix_adjugate(of_b),
                       matrix_product(model, of_a));
    double unit = model.m[8];
    if (kind == MODEL_FUNDAMENTAL || unit == 0) {
        for (int i = 0; i < 9; i++)
            unit = fabs(model.m[i]) > fabs(unit) ? model.m[i] : unit;
        unit = copysign(sqrt(matrix_dot(model, model)), unit);
    }
    for (int i = 0; i < 9; i++)
        model.m[i] = model.m[i] / unit + 0.0; // adding zero drops the sign of -0
    return model;
}

// Precise points can show a parallax that is no greater than the threshold.
static double tight_threshold(const Fit *fit) {
    const double medians_to_reach = 4, least_share = 1.0 / 6, threshold = fit->search.threshold;
    const double noise = consensus_noise(&fit->search, &fit->best.model);
    return fmin(fmax(medians_to_reach * noise, least_share * threshold), threshold);
}

// Any two mismatches complete a plane to a fundamental matrix with many inliers, and end the
// search early. So where a plane holds most inliers, the epipole is sought among the pairs off it
// (Chum, Werner and Matas 2005). Returns whether they fix none.
static bool is_planar(Fit *fit) {
    const Search *search = &fit->search;
    Search flat = *search;
    flat.kind = MODEL_HOMOGRAPHY;
    flat.max_samples = PLANE_SAMPLES;
    flat.least_inliers = 0;
    flat.pairs = fit->scratch;
    flat.count = 0;
    // Exact pairs of one plane give no fundamental matrix at all.
    for (size_t i = 0; i < search->count; i++)
        if (!fit->best.inlier_count || search_accepts(search, &fit->best.model, &search->pairs[i]))
            fit->scratch[flat.count++] = search->pairs[i];
    const Consensus plane = consensus_find(&flat);
    if (2 * plane.inlier_count <= flat.count)
        return false;
    fit->plane = plane.model;

    Search parallax = *search;
    parallax.threshold = tight_threshold(fit);
    parallax.plane = &fit->plane;
    parallax.least_inliers = 0;
    parallax.pairs = fit->off_plane;
    parallax.count = 0;
    for (size_t i = 0; i < search->count; i++)
        if (evidence_is_off_plane(&parallax, &fit->plane, &search->pairs[i]))
            fit->off_plane[parallax.count++] = search->pairs[i];
    const Consensus epipole = consensus_find(&parallax);
    if (epipole.inlier_count) {
        const Consensus grown = consensus_grow(search, &epipole.model);
        if (grown.score > fit->best.score)
            fit->best = grown;
    }
    if (evidence_shows_parallax(&parallax, &fit->best.model, fit->scratch))
        return false;
    flat.pairs = search->pairs;
    flat.count = search->count;
    return evidence_beats_chance(&flat, &fit->plane, fit->scratch);
}

static ModelStatus find_model(Fit *fit) {
    Search *search = &fit->search;
    search->least_inliers = evidence_least_inliers(search);
    fit->best = consensus_find(search);
    const bool planar = search->kind == MODEL_FUNDAMENTAL && is_planar(fit);
    if (planar) {
        search->kind = MODEL_HOMOGRAPHY;
        fit->best = consensus_grow(search, &fit->plane);
    }
    if (fit->best.inlier_count == 0)
        return MODEL_DEGENERATE;
    fit->best = consensus_polish(search, &fit->best.model);
    if (!evidence_beats_chance(search, &fit->best.model, fit->scratch))
        return evidence_is_mostly_line(search) ? MODEL_DEGENERATE : MODEL_CHANCE;
    if (!evidence_spans_area(search, &fit->best.model, fit->scratch))
        return MODEL_DEGENERATE;
    return planar ? MODEL_PLANAR : MODEL_FOUND;
}

static void describe_fit(const Fit *fit, const Framing *framing, const PointPair *pairs,
                         Model *model, bool *inliers) {
    const Search *search = &fit->search;
    double squares = 0;
    for (size_t i = 0; i < search->count; i++) {
        const Pair pair = frame_pair(framing, &pairs[i]);
        const Residual residual = pair_residual(search->kind, &fit->best.model, &pair);
        if (!residual_is_within(residual, search->threshold))
            continue;
        squares += residual_squared(residual);
        model->inlier_count++;
        if (inliers)
            inliers[i] = true;
    }
    model->rms_error = sqrt(squares / (double)model->inlier_count) / framing->scale;
    const Matrix matrix = in_pixels(framing, search->kind, fit->best.model);
    for (int i = 0; i < 9 && model->status == MODEL_FOUND; i++)
        model->matrix[i] = matrix.m[i];
}

bool model_fit(const ModelParams *params, const PointPair *pairs, size_t count, Model *model,
               bool *inliers, Error *error) {
    *model = (Model){MODEL_TOO_FEW, {NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN}, 0, NAN};
    for (size_t i = 0; i < count && inliers; i++)
        inliers[i] = false;
    if (params->kind == MODEL_NONE || count <= solver_sample_size(params->kind))
        return true;
    Pair *shuffled = memory_allocate(count, 3 * sizeof *shuffled, error);
    if (!shuffled)
        return false;

    const Framing framing = find_framing(pairs, count, params->threshold);
    uint64_t random = (uint64_t)params->seed;
    for (size_t i = 0; i < count; i++) {
        const size_t place = random_below(&random, i + 1);
        shuffled[i] = shuffled[place];
        shuffled[place] = frame_pair(&framing, &pairs[i]);
    }
    Fit fit = {
        .search = {.kind = params->kind,
                   .pairs = shuffled,
                   .count = count,
                   .threshold = params->threshold * framing.scale,
                   .separation = 2 * params->threshold * framing.scale,
                   .max_samples = params->max_samples,
                   .confidence = params->confidence,
                   .random = &random},
        .scratch = shuffled + count,
        .off_plane = shuffled + 2 * count,
    };
    model->status = find_model(&fit);
    if (model->status == MODEL_FOUND || model->status == MODEL_PLANAR)
        describe_fit(&fit, &framing, pairs, model, inliers);
    free(shuffled);
    return true;
}
