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

static const char CGROUP_ROOT[] = "/sys/fs/cgroup/";
static const double NO_MEMORY_LIMIT = 0x1p62; // cgroup v1 writes nearly 2^63 for none

// The number in column `column` (0 or 1) after `key`, on the first line of a file that starts with
// it. NaN, which fmin() and fmax() pass over, stands for a missing file, "max" and -1.
static double read_number(const char *folder, const char *name, const char *key, int column) {
    char path[2 * PATH_MAX], line[LINE_MAX];
    FILE *file = snprintf(path, sizeof path, "%s/%s", folder, name) > 0 ? fopen(path, "re") : NULL;
    if (!file)
        return NAN;
    const char *text = NULL;
    while (!text && fgets(line, sizeof line, file))
        if (strncmp(line, key, strlen(key)) == 0)
            text = column == 0 ? line + strlen(key) : strchr(line, ' ');
    (void)fclose(file);
    char *end = NULL;
    const double number = text ? strtod(text, &end) : -1;
    return number >= 0 && end != text ? number : NAN;
}

// A group has the files of cgroup v2 or those of v1.
static double cores_allowed(const char *group) {
    return fmin(read_number(group, "cpu.max", "", 0) / read_number(group, "cpu.max", "", 1),
                read_number(group, "cpu.cfs_quota_us", "", 0) /
                    read_number(group, "cpu.cfs_period_us", "", 0));
}

static double read_statistic(const char *group, const char *key) {
    return fmax(0, read_number(group, "memory.stat", key, 0));
}

// The cache of files counts as used, but gives way.
static double memory_left(const char *group) {
    const bool v2 = !isnan(read_number(group, "memory.max", "", 0));
    const double limit = read_number(group, v2 ? "memory.max" : "memory.limit_in_bytes", "", 0);
    if (!(limit < NO_MEMORY_LIMIT))
        return NAN;
    const double used = read_number(group, v2 ? "memory.current" : "memory.usage_in_bytes", "", 0) -
                        read_statistic(group, v2 ? "active_file " : "total_active_file ") -
                        read_statistic(group, v2 ? "inactive_file " : "total_inactive_file ");
    return fmax(0, limit - fmax(0, used));
}

// The least value on the way from a group up to the root of its hierarchy.
static double least_upwards(const char *hierarchy, const char *group,
                            double (*value_of)(const char *group)) {
    char folder[2 * PATH_MAX];
    const char *root_end = folder + strlen(CGROUP_ROOT) + strlen(hierarchy);
    (void)snprintf(folder, sizeof folder, "%s%s%s", CGROUP_ROOT, hierarchy, group);
    double least = NAN;
    for (char *end = strchr(folder, '\0'); end >= root_end; end = strrchr(folder, '/')) {
        *end = '\0';
        least = fmin(least, value_of(folder));
    }
    return least;
}

static bool lists_controller(const char *list, const char *controller) {
    char among[PATH_MAX + 2], wanted[NAME_MAX];
    (void)snprintf(among, sizeof among, ",%s,", list);
    (void)snprintf(wanted, sizeof wanted, ",%s,", controller);
    return strstr(among, wanted) != NULL;
}

// A line of /proc/self/cgroup is ID:CONTROLLERS:GROUP. Version 2 lists no controllers. Version 1 is
// mounted under its list, such as cpuacct,cpu, or under each name in it.
static double least_in_cgroups(const char *controller, double (*value_of)(const char *group)) {
    FILE *file = fopen("/proc/self/cgroup", "re");
    char line[PATH_MAX];
    double least = NAN;
    while (file && fgets(line, sizeof line, file)) {
        char *group = line;
        line[strcspn(line, "\n")] = '\0';
        (void)strsep(&group, ":");
        const char *list = strsep(&group, ":");
        if (!group || (*list && !lists_controller(list, controller)))
            continue;
        least = fmin(least, least_upwards(list, group, value_of));
        if (*list && strcmp(list, controller) != 0)
            least = fmin(least, least_upwards(controller, group, value_of));
    }
    if (file)
        (void)fclose(file);
    return least;
}

size_t host_thread_count(void) {
    cpu_set_t allowed;
    double count = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                       ? CPU_COUNT(&allowed)
                       : (double)sysconf(_SC_NPROCESSORS_ONLN);
    const char *slurm = getenv("SLURM_CPUS_PER_TASK");
    const double granted = slurm ? strtod(slurm, NULL) : 0;
    count = fmin(count, least_in_cgroups("cpu", cores_allowed));
    return (size_t)fmax(1, ceil(granted > 0 ? fmin(count, granted) : count));
}

size_t host_free_memory(void) {
    double bytes = (double)(SIZE_MAX / 2);
    bytes = fmin(bytes, 1024 * read_number("/proc", "meminfo", "MemAvailable:", 0));
    bytes = fmin(bytes, least_in_cgroups("memory", memory_left));
    struct rlimit limit;
    if (getrlimit(RLIMIT_DATA, &limit) == 0)
        bytes = fmin(bytes, (double)limit.rlim_cur);
    if (getrlimit(RLIMIT_AS, &limit) == 0)
        bytes = fmin(bytes, (double)limit.rlim_cur);
    return (size_t)bytes;
}

size_t host_resident_memory(void) {
    return (size_t)fmax(0, read_number("/proc/self", "statm", "", 1) * (double)getpagesize());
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
