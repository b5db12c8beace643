// -v: where a run's time went, and which stage was the limit.
#pragma once

#include "common/base/compiler.h"

typedef enum {
    STEP_START,  // counting the inputs, checking the names, and the tool's own start
    STEP_READ,   // of streams, by the lister, with any wait for a pipe
    STEP_DECODE, // with the reading of single files
    STEP_COMPUTE,
    STEP_ENCODE,
    STEP_WRITE,  // of an item's own files, by the codec threads
    STEP_COMMIT, // of shared files and streams, with any wait for a pipe
    STEP_COUNT,
} Step;

typedef struct {
    double milliseconds[STEP_COUNT]; // over all threads
    double compute_per_lane;
    size_t codec_threads, lanes;
} Timing;

void timing_report(const Timing *timing, size_t items, double wall_ms);
