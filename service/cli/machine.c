#include "cli/machine.h"

#include <limits.h>
#include <malloc.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* A control file's first or second number; 0 if it is absent, "max" or -1. */
static uint64_t read_number(const char *group, const char *name, bool second)
{
    char path[PATH_MAX + 32], line[64];
    snprintf(path, sizeof path, "%s/%s", group, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    const char *field = fgets(line, sizeof line, file);
    fclose(file);
    if (field && second)
        field = strchr(field, ' ');
    long long number = field ? strtoll(field, NULL, 10) : 0;
    return number > 0 ? (uint64_t)number : 0;
}

static void tighten(uint64_t *limit, uint64_t candidate)
{
    if (candidate && candidate < *limit)
        *limit = candidate;
}

static uint64_t processors_for(uint64_t time, uint64_t period)
{
    return period ? (time + period - 1) / period : 0;
}

static void read_version_2(const char *group, cli_quota *quota)
{
    tighten(&quota->memory_bytes, read_number(group, "memory.max", false));
    tighten(&quota->memory_bytes, read_number(group, "memory.high", false));
    tighten(&quota->processors, processors_for(read_number(group, "cpu.max", false),
                                               read_number(group, "cpu.max", true)));
}

static void read_version_1(const char *group, cli_quota *quota)
{
    tighten(&quota->memory_bytes, read_number(group, "memory.limit_in_bytes", false));
    tighten(&quota->processors, processors_for(read_number(group, "cpu.cfs_quota_us", false),
                                               read_number(group, "cpu.cfs_period_us", false)));
}

/* A line is "id:controllers:/path", with no controllers in version 2. A container may see only
 * the top of its path, so folders that are absent are passed over. */
static void read_hierarchy(char *line, const char *mount, cli_quota *quota)
{
    strsep(&line, ":");
    const char *controllers = strsep(&line, ":");
    char *path = strsep(&line, "\n");
    if (!path || (*controllers && !strstr(controllers, "cpu") && !strstr(controllers, "memory")))
        return;
    for (char *end = path + strlen(path); end; end = strrchr(path, '/')) {
        char group[PATH_MAX];
        *end = '\0';
        snprintf(group, sizeof group, "%s/%s%s", mount, controllers, path);
        (*controllers ? read_version_1 : read_version_2)(group, quota);
    }
}

cli_quota cli_cgroup_quota(const char *membership, const char *mount)
{
    cli_quota quota = {UINT64_MAX, UINT64_MAX};
    FILE *file = fopen(membership, "re");
    if (!file)
        return quota;
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);)
        read_hierarchy(line, mount, &quota);
    fclose(file);
    return quota;
}

cli_quota cli_machine_quota(void)
{
    cli_quota quota = cli_cgroup_quota("/proc/self/cgroup", "/sys/fs/cgroup");
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        tighten(&quota.processors, (uint64_t)CPU_COUNT(&allowed));
    tighten(&quota.memory_bytes,
            (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE));
    return quota;
}

uint64_t cli_raise_descriptor_limit(void)
{
    struct rlimit limit = {};
    getrlimit(RLIMIT_NOFILE, &limit);
    struct rlimit raised = {limit.rlim_max, limit.rlim_max};
    return setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur;
}

/* Left alone, glibc raises the first threshold and keeps freed blocks of many megabytes in each of
 * many arenas. The library pools large blocks itself. */
void cli_tune_allocator(unsigned threads)
{
    mallopt(M_MMAP_THRESHOLD, 4 << 20);
    mallopt(M_TRIM_THRESHOLD, 8 << 20);
    mallopt(M_ARENA_MAX, 2 * (int)threads);
}
