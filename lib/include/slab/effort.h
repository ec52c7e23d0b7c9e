/* Lets a thread try a request without getting stuck in it.
 *
 * Between begin and end, library calls on this thread fail with SLAB_DEFERRED before a step that
 * would overrun the allowance or, unless `may_wait`, wait for a disk or another thread. Shorter
 * steps may add up to twice the allowance, since giving up late wastes the most. The caller then
 * discards the attempt and repeats it on a thread with more time. What was cached stays cached. */
#ifndef SLAB_EFFORT_H
#define SLAB_EFFORT_H

#include "slab/error.h"

void slab_effort_begin(uint64_t nanoseconds, bool may_wait);
/* Whether anything was deferred since begin. */
bool slab_effort_end(void);

/* Call before work that will take about this long. Always SLAB_OK outside an attempt. */
slab_status slab_effort_expect(uint64_t nanoseconds, slab_error *err);
/* Call before something that may block. */
slab_status slab_effort_wait(slab_error *err);
bool slab_effort_may_wait(void);

/* The monotonic clock, in nanoseconds. */
uint64_t slab_now(void);

#endif
