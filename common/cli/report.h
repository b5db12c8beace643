// Lines on stderr, each "tool: text". Control characters from file names are escaped.
#pragma once

#include "common/base/error.h"

typedef enum { REPORT_QUIET, REPORT_NORMAL, REPORT_VERBOSE } ReportLevel;

void report_configure(const char *tool, ReportLevel level);

void report_error(const char *format, ...) PRINTF_LIKE(1);
void report_warning(const char *format, ...) PRINTF_LIKE(1); // not under -q
void report_detail(const char *format, ...) PRINTF_LIKE(1);  // only under -v

// Reports the error, and returns the exit `status`.
static inline int report_exit(int status, const Error *error) {
    report_error("%s", error->text);
    return status;
}

// Lets a tool skip a costly check whose only outcome is a warning.
bool report_shows_warnings(void);

// True unless the last call on this topic had the same `detail`: lets lanes warn once between them.
typedef enum { TOPIC_RANGE, TOPIC_POINTS_OUTSIDE, TOPIC_COUNT } ReportTopic;
bool report_is_news(ReportTopic topic, size_t detail);

// Whether stderr is a terminal that may show a status line.
bool report_shows_status(void);

// Keeps `text` on the terminal's last line, until the next line or report_status_end().
void report_status(const char *text);
void report_status_end(void);
