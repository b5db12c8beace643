#include "common/cli/report.h"

#include "common/base/error.h"
#include "common/base/host.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

enum { PROGRESS_INTERVAL_MS = 200 };

static const char *tool_name = "cv-tools";
static ReportLevel report_level = REPORT_NORMAL;
static bool on_terminal, progress_shown;
static double progress_time;

void report_configure(const char *tool, ReportLevel level) {
    tool_name = tool;
    report_level = level;
    on_terminal = isatty(STDERR_FILENO);
    progress_time = host_time_ms();
}

void report_progress_end(void) {
    flockfile(stderr);
    if (progress_shown)
        (void)fputs("\r\033[K", stderr);
    progress_shown = false;
    funlockfile(stderr);
}

void report_progress(size_t items_done) {
    if (!on_terminal || report_level == REPORT_QUIET ||
        host_time_ms() - progress_time < PROGRESS_INTERVAL_MS)
        return;
    progress_time = host_time_ms();
    flockfile(stderr);
    (void)fprintf(stderr, "\r%s: %zu done", tool_name, items_done);
    progress_shown = true;
    funlockfile(stderr);
}

__attribute__((format(printf, 2, 0))) static void print_line(const char *label, const char *format,
                                                             va_list arguments) {
    char text[ERROR_TEXT_SIZE], escaped[4 * ERROR_TEXT_SIZE] = "";
    (void)vsnprintf(text, sizeof text, format, arguments);
    char *end = escaped;
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        end += *c < ' ' || *c == 0x7f ? sprintf(end, "\\x%02x", *c) : sprintf(end, "%c", *c);
    flockfile(stderr);
    report_progress_end();
    (void)fprintf(stderr, "%s: %s%s\n", tool_name, label, escaped);
    funlockfile(stderr);
}

void report_error(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_line("", format, arguments);
    va_end(arguments);
}

void report_warning(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (report_level != REPORT_QUIET)
        print_line("warning: ", format, arguments);
    va_end(arguments);
}

void report_detail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (report_level == REPORT_VERBOSE)
        print_line("", format, arguments);
    va_end(arguments);
}

bool report_shows_warnings(void) {
    return report_level != REPORT_QUIET;
}
