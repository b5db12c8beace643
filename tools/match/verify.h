// Keeps the matches that agree with one model of the geometry.
#pragma once

#include "tools/match/matcher.h"

typedef struct {
    size_t match_count; // before any was dropped
    Model model;
} Verdict;

// The item's records hold a Match for each point of its first table. This takes the outliers'
// partners away, and appends a Verdict. For any thread.
bool verify_matches(const ModelParams *params, Item *item, Error *error) MUST_CHECK;

Verdict verdict_of(const Item *item);

// Warns where there is no model, and otherwise gives it under -v.
void verdict_report(const Item *item, ModelKind kind);

static inline PointPair matched_points(const Item *item, size_t a, size_t b) {
    const Point in_a = keypoints_places(keypoints_of(item, 0))[a];
    const Point in_b = keypoints_places(keypoints_of(item, 1))[b];
    return (PointPair){in_a.x, in_a.y, in_b.x, in_b.y};
}
