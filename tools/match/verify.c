#include "tools/match/verify.h"

#include "common/base/memory.h"
#include "common/cli/report.h"

#include <stdlib.h>
#include <string.h>

bool verify_matches(const ModelParams *params, Item *item, Error *error) {
    const size_t count = keypoints_of(item, 0)->count;
    PointPair *pairs = memory_allocate(count + 1, sizeof(PointPair) + sizeof(bool), error);
    if (!pairs)
        return false;
    bool *inliers = (bool *)(pairs + count);
    Match *matches = (Match *)item->records.data;
    Verdict verdict = {0};
    for (size_t a = 0; a < count; a++)
        if (matches[a].partner != MATCH_NONE)
            pairs[verdict.match_count++] = matched_points(item, a, (size_t)matches[a].partner);
    const bool fitted =
        model_fit(params, pairs, verdict.match_count, &verdict.model, inliers, error);
    for (size_t a = 0, pair = 0; a < count; a++)
        if (matches[a].partner != MATCH_NONE && !inliers[pair++])
            matches[a].partner = MATCH_NONE;
    free(pairs);
    return fitted && buffer_append(&item->records, &verdict, sizeof verdict, error);
}

Verdict verdict_of(const Item *item) {
    Verdict verdict;
    memcpy(&verdict, item->records.data + item->records.size - sizeof verdict, sizeof verdict);
    return verdict;
}

void verdict_report(const Item *item, ModelKind kind) {
    static const char *const causes[] = {
        [MODEL_TOO_FEW] = "are too few",
        [MODEL_DEGENERATE] = "coincide or lie on a line",
        [MODEL_CHANCE] = "agree no better than by chance",
        [MODEL_PLANAR] = "show one plane or a camera that only turned; those on it are kept",
    };
    const Verdict verdict = verdict_of(item);
    const char *a = item->inputs[0]->name, *b = item->inputs[1]->name;
    const double *m = verdict.model.matrix;
    if (verdict.model.status != MODEL_FOUND)
        report_warning("%s and %s: no %s model, as their %zu matches %s", a, b,
                       MODEL_KIND_NAMES[kind], verdict.match_count, causes[verdict.model.status]);
    else
        report_detail("%s and %s: %zu inliers of %zu matches; %s [%g %g %g; %g %g %g; %g %g %g]", a,
                      b, verdict.model.inlier_count, verdict.match_count, MODEL_KIND_NAMES[kind],
                      m[0], m[1], m[2], m[3], m[4], m[5], m[6], m[7], m[8]);
}
