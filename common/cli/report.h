// Lines on stderr, each "tool: text". Control characters from file names are escaped.
#pragma once

#include "common/base/compiler.h"

typedef enum { REPORT_QUIET, REPORT_NORMAL, REPORT_VERBOSE } ReportLevel;

void report_configure(const char *tool, ReportLevel level);

void report_error(const char *format, ...) PRINTF_LIKE(1);
void report_warning(const char *format, ...) PRINTF_LIKE(1); // not under -q
void report_detail(const char *format, ...) PRINTF_LIKE(1);  // only under -v

// Lets a tool skip a costly check whose only outcome is a warning.
bool report_shows_warnings(void);

// Keeps a count of finished items on the last line of a terminal, until report_progress_end().
void report_progress(size_t items_done);
void report_progress_end(void);
