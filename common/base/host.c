#include "common/base/host.h"

#include <limits.h>
#include <malloc.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define CGROUP_ROOT "/sys/fs/cgroup"

// Copies what follows `key` on the first line of a file that contains it.
static bool read_after(const char *path, const char *key, char value[PATH_MAX]) {
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    const char *found = NULL;
    char line[PATH_MAX];
    while (!found && fgets(line, sizeof line, file))
        found = strstr(line, key);
    if (found) {
        found += strlen(key);
        (void)snprintf(value, PATH_MAX, "%.*s", (int)strcspn(found, "\n"), found);
    }
    (void)fclose(file);
    return found != NULL;
}

// Infinity stands for no limit: no text, "max" or -1.
static double parse_limit(const char *text) {
    const double value = text ? strtod(text, NULL) : 0;
    return value > 0 ? value : INFINITY;
}

// The number in column `column` (0 or 1) of a control file.
static double read_limit(const char *folder, const char *name, int column) {
    char path[2 * PATH_MAX], line[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/%s", folder, name) < 0 || !read_after(path, "", line))
        return INFINITY;
    return parse_limit(column == 0 ? line : strchr(line, ' '));
}

static double cpu_limit(const char *folder) {
    // fmin() drops the NaN that comes from a cgroup version's missing files.
    return fmin(read_limit(folder, "cpu.max", 0) / read_limit(folder, "cpu.max", 1),
                read_limit(folder, "cpu.cfs_quota_us", 0) /
                    read_limit(folder, "cpu.cfs_period_us", 0));
}

static double memory_limit(const char *folder) {
    return fmin(read_limit(folder, "memory.max", 0),
                read_limit(folder, "memory.limit_in_bytes", 0));
}

// The tightest limit on the way from this process's group up to `root`.
static double tightest_limit(const char *root, const char *key, double (*limit_of)(const char *)) {
    char group[PATH_MAX], folder[2 * PATH_MAX];
    if (!read_after("/proc/self/cgroup", key, group))
        return INFINITY;
    (void)snprintf(folder, sizeof folder, "%s%s", root, group);
    double limit = INFINITY;
    for (char *end = strchr(folder, '\0'); end >= folder + strlen(root);
         end = strrchr(folder, '/')) {
        *end = '\0';
        limit = fmin(limit, limit_of(folder));
    }
    return limit;
}

size_t host_thread_count(void) {
    cpu_set_t allowed;
    double count = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                       ? CPU_COUNT(&allowed)
                       : (double)sysconf(_SC_NPROCESSORS_ONLN);
    count = fmin(count, tightest_limit(CGROUP_ROOT, "0::", cpu_limit));
    count = fmin(count, tightest_limit(CGROUP_ROOT "/cpu", "cpu,cpuacct:", cpu_limit));
    count = fmin(count, parse_limit(getenv("SLURM_CPUS_PER_TASK")));
    return (size_t)fmax(1, ceil(count));
}

size_t host_free_memory(void) {
    char kibibytes[PATH_MAX];
    double bytes = (double)(SIZE_MAX / 2);
    if (read_after("/proc/meminfo", "MemAvailable:", kibibytes))
        bytes = fmin(bytes, 1024 * parse_limit(kibibytes));
    bytes = fmin(bytes, tightest_limit(CGROUP_ROOT, "0::", memory_limit));
    bytes = fmin(bytes, tightest_limit(CGROUP_ROOT "/memory", ":memory:", memory_limit));
    struct rlimit limit;
    if (getrlimit(RLIMIT_DATA, &limit) == 0)
        bytes = fmin(bytes, (double)limit.rlim_cur);
    if (getrlimit(RLIMIT_AS, &limit) == 0)
        bytes = fmin(bytes, (double)limit.rlim_cur);
    return (size_t)bytes;
}

void host_fit_heap_to_limit(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
        (void)mallopt(M_ARENA_MAX, 1);
}

double host_time_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec * 1e-6;
}
