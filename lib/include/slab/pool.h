/* Worker threads. */
#ifndef SLAB_POOL_H
#define SLAB_POOL_H

#include "slab/error.h"

#include <stddef.h>

typedef struct slab_pool slab_pool;

/* Lives in the submitter's memory, so queueing cannot fail. */
typedef struct slab_task {
    void (*run)(void *context);
    void *context;
    struct slab_task *next;
} slab_task;

/* `niceness` lowers the threads' priority, so that other work overtakes theirs. */
slab_status slab_pool_new(unsigned threads, int niceness, slab_pool **out, slab_error *err);
/* Finishes what is queued first. Accepts NULL. */
void slab_pool_free(slab_pool *pool);
void slab_pool_submit(slab_pool *pool, slab_task *task);
size_t slab_pool_queued(slab_pool *pool);
unsigned slab_pool_threads(const slab_pool *pool); /* 1 for NULL */

typedef slab_status (*slab_step_fn)(void *context, size_t index, slab_error *err);

/* Runs step 0 to count - 1 on the calling thread and any idle workers; calls may nest. After a
 * failure no more steps start, and the error is that of the lowest failed index. Serial for a NULL
 * pool and on a thread that may not wait. A step should be worth 20 microseconds or more. */
slab_status slab_parallel(slab_pool *pool, size_t count, slab_step_fn step, void *context,
                          slab_error *err);

#endif
