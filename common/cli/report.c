#include "common/cli/report.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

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

void report_status_end(void) {
    pthread_mutex_lock(&lock);
    clear_status();
    pthread_mutex_unlock(&lock);
}

bool report_shows_status(void) {
    return on_terminal && report_level != REPORT_QUIET;
}

// A line that wrapped could not be overwritten.
void report_status(const char *text) {
    struct winsize window = {0};
    char line[256];
    const bool measured = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0;
    (void)snprintf(line, sizeof line, "%s: %s", tool_name, text);
    pthread_mutex_lock(&lock);
    (void)fprintf(stderr, "\r%.*s\033[K", measured ? window.ws_col - 1 : (int)sizeof line, line);
    status_shown = true;
    pthread_mutex_unlock(&lock);
}

bool report_is_news(ReportTopic topic, size_t detail) {
    static atomic_size_t last[TOPIC_COUNT];
    return atomic_exchange(&last[topic], detail + 1) != detail + 1;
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
