#include "common/cli/freshness.h"

#include "common/base/path.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/xattr.h>

enum { ORIGIN_DIGITS = 16 };

// Another way of digesting needs another name, or every stored output would turn stale.
static const char ORIGIN_NAME[] = "user.cv-tools.origin";

static bool is_before(struct timespec a, struct timespec b) {
    return a.tv_sec != b.tv_sec ? a.tv_sec < b.tv_sec : a.tv_nsec < b.tv_nsec;
}

void freshness_add_input(Freshness *freshness, const char *path) {
    struct stat status;
    if (freshness->stale)
        return;
    if (!path_stat(path, &status))
        freshness->stale = true;
    else if (S_ISREG(status.st_mode) && is_before(freshness->newest_input, status.st_mtim))
        freshness->newest_input = status.st_mtim;
}

// No result is empty, but a power cut can leave one so. One dated 1970 lacks an item.
void freshness_add_output(Freshness *freshness, const char *path) {
    struct stat status;
    if (freshness->stale || stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        status.st_size == 0 || status.st_mtim.tv_sec == 0)
        freshness->stale = true;
    else if (!freshness->has_output || is_before(status.st_mtim, freshness->oldest_output))
        freshness->oldest_output = status.st_mtim;
    freshness->has_output = true;
}

void origin_write(int descriptor, uint64_t origin) {
    char text[ORIGIN_DIGITS + 1];
    (void)snprintf(text, sizeof text, "%016" PRIx64, origin);
    (void)fsetxattr(descriptor, ORIGIN_NAME, text, ORIGIN_DIGITS, 0);
}

bool origin_read(const char *path, uint64_t *origin) {
    char text[ORIGIN_DIGITS + 1] = "";
    const bool found = getxattr(path, ORIGIN_NAME, text, ORIGIN_DIGITS) == ORIGIN_DIGITS;
    *origin = strtoull(text, NULL, 16);
    return found;
}

bool freshness_holds(const Freshness *freshness) {
    return freshness->has_output && !freshness->stale &&
           !is_before(freshness->oldest_output, freshness->newest_input);
}
