#include "common/cli/timing.h"

#include "common/cli/report.h"

static const char *const STEP_NAMES[STEP_COUNT] = {"start-up", "read",  "decode", "compute",
                                                   "encode",   "write", "write"};

// The limit is the busiest group of threads, named after the step that it spent most on.
static Step find_limit(const Timing *timing, double *busy_ms) {
    const double *spent = timing->milliseconds;
    Step codec_step = spent[STEP_ENCODE] > spent[STEP_DECODE] ? STEP_ENCODE : STEP_DECODE;
    codec_step = spent[STEP_WRITE] > spent[codec_step] ? STEP_WRITE : codec_step;
    double busy[STEP_COUNT] = {[STEP_START] = spent[STEP_START],
                               [STEP_READ] = spent[STEP_READ],
                               [STEP_COMPUTE] = timing->compute_per_lane,
                               [STEP_COMMIT] = spent[STEP_COMMIT]};
    if (timing->codec_threads > 0)
        busy[codec_step] = (spent[STEP_DECODE] + spent[STEP_ENCODE] + spent[STEP_WRITE]) /
                           (double)timing->codec_threads;
    Step limit = STEP_START;
    for (Step step = STEP_READ; step < STEP_COUNT; step++)
        limit = busy[step] > busy[limit] ? step : limit;
    *busy_ms = busy[limit];
    return limit;
}

void timing_report(const Timing *timing, size_t items, double wall_ms) {
    const double *spent = timing->milliseconds;
    double busy_ms = 0;
    const Step limit = find_limit(timing, &busy_ms);
    report_detail("%zu item%s in %.3f s, %.1f a second; codec threads: %zu; compute lanes: %zu",
                  items, items == 1 ? "" : "s", wall_ms / 1000, 1000 * (double)items / wall_ms,
                  timing->codec_threads, timing->lanes > 0 ? timing->lanes : 1);
    report_detail("ms over all threads: start-up %.1f, read %.1f, decode %.1f, compute %.1f, "
                  "encode %.1f, write %.1f",
                  spent[STEP_START], spent[STEP_READ], spent[STEP_DECODE], spent[STEP_COMPUTE],
                  spent[STEP_ENCODE], spent[STEP_WRITE] + spent[STEP_COMMIT]);
    report_detail("the limit was %s: its threads were busy for %.0f%% of the run",
                  STEP_NAMES[limit], 100 * busy_ms / wall_ms);
}
