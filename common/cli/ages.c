#include "common/cli/ages.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_before(struct timespec a, struct timespec b) {
    return a.tv_sec != b.tv_sec ? a.tv_sec < b.tv_sec : a.tv_nsec < b.tv_nsec;
}

void ages_add_input(Ages *ages, const char *path) {
    struct stat status;
    if (ages->missing)
        return;
    if ((strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &status) : stat(path, &status)) != 0)
        ages->missing = true;
    else if (S_ISREG(status.st_mode) && is_before(ages->newest_input, status.st_mtim))
        ages->newest_input = status.st_mtim;
}

// No result is empty, but a power cut can leave one so. One dated 1970 lacks an item.
void ages_add_output(Ages *ages, const char *path) {
    struct stat status;
    if (ages->missing || stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        status.st_size == 0 || status.st_mtim.tv_sec == 0)
        ages->missing = true;
    else if (!ages->has_output || is_before(status.st_mtim, ages->oldest_output))
        ages->oldest_output = status.st_mtim;
    ages->has_output = true;
}

bool ages_are_current(const Ages *ages) {
    return ages->has_output && !ages->missing &&
           !is_before(ages->oldest_output, ages->newest_input);
}
