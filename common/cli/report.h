// Lines on stderr, each "tool: text". Control characters from file names are escaped.
#pragma once

#include "common/base/error.h"

typedef enum { REPORT_QUIET, REPORT_NORMAL, REPORT_VERBOSE } ReportLevel;

void report_configure(const char *tool, ReportLevel level);

void report_error(const char *format, ...) PRINTF_LIKE(1);
void report_warning(const char *format, ...) PRINTF_LIKE(1); // not under -q
void report_detail(const char *format, ...) PRINTF_LIKE(1);  // only under -v

enum { EXIT_USAGE = 2 };

// Reports the error, and returns the exit status of its kind.
int report_failure(const Error *error);

// Lets a tool skip a costly check whose only outcome is a warning.
bool report_shows_warnings(void);

// A bar with the rate and the time left, where stderr is a terminal. Set `total`, or leave it 0
// where it is not known, and zero the rest.
typedef struct {
    size_t total, done;
    double first_done_at, shown_at;
} Progress;

// The bar stays on the terminal's last line, until the next message or report_progress_end().
void report_progress(Progress *progress);
void report_progress_end(void);
