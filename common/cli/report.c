#include "common/cli/report.h"

#include "common/base/host.h"

#include <math.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { INTERVAL_MS = 200, BAR_WIDTH = 20, MINUTE = 60, HOUR = 3600 };

static const char *tool_name = "cv-tools";
static ReportLevel report_level = REPORT_NORMAL;
static bool on_terminal;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; // for stderr and the flag below
static bool status_shown;

void report_configure(const char *tool, ReportLevel level) {
    tool_name = tool;
    report_level = level;
    on_terminal = isatty(STDERR_FILENO);
}

static void clear_status(void) {
    if (status_shown)
        (void)fputs("\r\033[K", stderr);
    status_shown = false;
}

void report_progress_end(void) {
    pthread_mutex_lock(&lock);
    clear_status();
    pthread_mutex_unlock(&lock);
}

// A line that wrapped could not be overwritten.
static void show_status(const char *text) {
    struct winsize window = {0};
    char line[256];
    const bool measured = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0;
    (void)snprintf(line, sizeof line, "%s: %s", tool_name, text);
    pthread_mutex_lock(&lock);
    (void)fprintf(stderr, "\r%.*s\033[K", measured ? window.ws_col - 1 : (int)sizeof line, line);
    status_shown = true;
    pthread_mutex_unlock(&lock);
}

static void show_progress(const Progress *progress, double rate) {
    static const char full[BAR_WIDTH + 1] = "====================";
    const int decimals = rate < 1 ? 2 : rate < 100 ? 1 : 0;
    char text[160];
    if (progress->total == 0) {
        (void)snprintf(text, sizeof text, "%zu done, %.*f/s", progress->done, decimals, rate);
    } else {
        const long left = lround(ceil((double)(progress->total - progress->done) / rate));
        (void)snprintf(text, sizeof text, "[%-*.*s] %zu/%zu, %.*f/s, %ld:%02ld:%02ld left",
                       BAR_WIDTH, (int)(BAR_WIDTH * progress->done / progress->total), full,
                       progress->done, progress->total, decimals, rate, left / HOUR,
                       left % HOUR / MINUTE, left % MINUTE);
    }
    show_status(text);
}

// The rate is taken from the first item on, as start-up says nothing of the time left.
void report_progress(Progress *progress) {
    if (!on_terminal || report_level == REPORT_QUIET)
        return;
    const double now = host_time_ms();
    if (progress->done++ == 0)
        progress->first_done_at = progress->shown_at = now;
    if (now - progress->shown_at < INTERVAL_MS)
        return;
    progress->shown_at = now;
    show_progress(progress, 1000 * (double)(progress->done - 1) / (now - progress->first_done_at));
}

__attribute__((format(printf, 2, 0))) static void print_line(const char *label, const char *format,
                                                             va_list arguments) {
    char text[ERROR_TEXT_SIZE], escaped[4 * ERROR_TEXT_SIZE] = "";
    (void)vsnprintf(text, sizeof text, format, arguments);
    char *end = escaped;
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        end += *c < ' ' || *c == 0x7f ? sprintf(end, "\\x%02x", *c) : sprintf(end, "%c", *c);
    pthread_mutex_lock(&lock);
    clear_status();
    (void)fprintf(stderr, "%s: %s%s\n", tool_name, label, escaped);
    pthread_mutex_unlock(&lock);
}

void report_error(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_line("", format, arguments);
    va_end(arguments);
}

int report_failure(const Error *error) {
    report_error("%s", error->text);
    return error->kind == ERROR_USAGE ? EXIT_USAGE : EXIT_FAILURE;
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
