// The counts and sums that all scores are made from.
#pragma once

#include "common/base/error.h"

enum { MAX_THRESHOLDS = 16 };

typedef struct {
    size_t count;
    double pixels[MAX_THRESHOLDS];
} Thresholds;

// Reads a list such as "0.5,1,2".
bool thresholds_parse(const char *text, Thresholds *thresholds, Error *error) MUST_CHECK;

// A sample is a pixel with truth, a step of a track, or a match.
typedef struct {
    uint64_t samples;
    uint64_t known;    // those that the result has a value for
    uint64_t measured; // those in the two sums
    double error_sum, degree_sum;
    uint64_t judged; // those that were held against the thresholds
    uint64_t beyond[MAX_THRESHOLDS];
    uint64_t outliers; // by KITTI 2015's rule
} Tally;

static inline void tally_measure(Tally *tally, double error) {
    tally->measured++;
    tally->error_sum += error;
}

static inline void tally_judge(Tally *tally, const Thresholds *thresholds, double error) {
    tally->judged++;
    for (size_t i = 0; i < thresholds->count; i++)
        tally->beyond[i] += !(error <= thresholds->pixels[i]);
}

void tally_add(Tally *total, const Tally *tally);
