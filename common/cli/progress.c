#include "common/cli/progress.h"

#include "common/base/host.h"
#include "common/cli/report.h"

#include <math.h>
#include <stdio.h>

enum { INTERVAL_MS = 200, BAR_WIDTH = 20, MINUTE = 60, HOUR = 3600 };

Progress progress_start(size_t total) {
    return (Progress){.total = total};
}

static void show(const Progress *progress, double rate) {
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
    report_status(text);
}

// The rate is taken from the first item on, as start-up says nothing of the time left.
void progress_add_item(Progress *progress) {
    if (!report_shows_status())
        return;
    const double now = host_time_ms();
    if (progress->done++ == 0)
        progress->first_done_at = progress->shown_at = now;
    if (now - progress->shown_at < INTERVAL_MS)
        return;
    progress->shown_at = now;
    show(progress, 1000 * (double)(progress->done - 1) / (now - progress->first_done_at));
}
