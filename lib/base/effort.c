#include "slab/effort.h"

#include "base/checked.h"

#include <time.h>

static thread_local struct {
    bool limited, may_wait, deferred;
    uint64_t allowance, deadline;
} effort;

uint64_t slab_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

void slab_effort_begin(uint64_t nanoseconds, bool may_wait)
{
    effort.limited = true;
    effort.may_wait = may_wait;
    effort.deferred = false;
    effort.allowance = nanoseconds;
    effort.deadline = slab_saturated_sum(slab_now(), slab_saturated_product(nanoseconds, 2));
}

bool slab_effort_end(void)
{
    effort.limited = false;
    return effort.deferred;
}

bool slab_effort_may_wait(void)
{
    return !effort.limited || effort.may_wait;
}

static slab_status defer(slab_error *err)
{
    effort.deferred = true;
    return slab_fail(err, SLAB_DEFERRED, "deferred to a worker");
}

slab_status slab_effort_expect(uint64_t nanoseconds, slab_error *err)
{
    bool late = effort.limited && (nanoseconds > effort.allowance || slab_now() >= effort.deadline);
    return late ? defer(err) : SLAB_OK;
}

slab_status slab_effort_wait(slab_error *err)
{
    return slab_effort_may_wait() ? SLAB_OK : defer(err);
}
