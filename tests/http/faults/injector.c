/* The linker sends slabd's calls of NAME to __wrap_NAME, and __real_NAME to the C library. */
#include "injector.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

enum { A_FEW = 4 };

static fault_plan *plan;

/* Whether this call is to fail. */
static bool strikes(fault_calls kind, int number)
{
    if (!(plan->counted & kind))
        return false;
    long left = --plan->countdown;
    fault_action action = plan->action;
    if (left == 0 && action == TRUNCATE && truncate(plan->path, 100) != 0)
        abort();
    if (left == 0 && action == EXCHANGE &&
        renameat2(AT_FDCWD, plan->path, AT_FDCWD, plan->other, RENAME_EXCHANGE) != 0)
        abort();
    bool fails = action == FAIL ? left == 0 : action == FAIL_A_FEW && left <= 0 && left > -A_FEW;
    if (fails)
        errno = number;
    return fails;
}

#define WRAP(result, name, parameters)                                                             \
    result __real_##name parameters;                                                               \
    result __wrap_##name parameters;                                                               \
    result __wrap_##name parameters

/* clang-format off */
WRAP(void *, malloc, (size_t size))
{
    return strikes(ALLOCATIONS, ENOMEM) ? NULL : __real_malloc(size);
}

WRAP(void *, calloc, (size_t count, size_t size))
{
    return strikes(ALLOCATIONS, ENOMEM) ? NULL : __real_calloc(count, size);
}

WRAP(void *, realloc, (void *old, size_t size))
{
    return strikes(ALLOCATIONS, ENOMEM) ? NULL : __real_realloc(old, size);
}

WRAP(ssize_t, pread64, (int fd, void *to, size_t size, off_t at))
{
    if (plan->frozen) {
        plan->blocked++;
        while (plan->frozen)
            usleep(1000);
        plan->blocked--;
    }
    return strikes(READS, EIO) ? -1 : __real_pread64(fd, to, size, at);
}

WRAP(ssize_t, preadv64v2, (int fd, const struct iovec *to, int count, off_t at, int flags))
{
    errno = EAGAIN;
    return plan->frozen || strikes(READS, EIO) ? -1 : __real_preadv64v2(fd, to, count, at, flags);
}

WRAP(int, statx, (int at, const char *path, int flags, unsigned mask, struct statx *out))
{
    int result = strikes(LOOKUPS, EIO) ? -1 : __real_statx(at, path, flags, mask, out);
    if (result == 0 && plan->epoch)
        out->stx_ctime.tv_sec = plan->epoch;
    return result;
}

/* The server creates no file this way, so there is no mode to pass on. */
WRAP(int, openat64, (int at, const char *path, int flags))
{
    return strikes(LOOKUPS, EMFILE) ? -1 : __real_openat64(at, path, flags);
}
/* clang-format on */

[[gnu::constructor]] static void map_plan(void)
{
    const char *path = getenv("FAULT_PLAN");
    int fd = path ? open(path, O_RDWR) : -1;
    plan = mmap(NULL, sizeof *plan, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (plan == MAP_FAILED)
        abort();
    close(fd);
    json_set_alloc_funcs(__wrap_malloc, free);
}
