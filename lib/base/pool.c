#include "slab/pool.h"

#include "slab/effort.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

/* One call of slab_parallel, on its caller's stack. */
typedef struct loop {
    slab_step_fn step;
    void *context;
    size_t count;
    atomic_size_t next_index;
    /* Guarded by the pool's lock. */
    struct loop *next;
    unsigned helpers;
    size_t failed_index; /* `count` if none */
    slab_error failure;
} loop;

typedef struct worker {
    slab_pool *pool;
    pthread_t thread;
    struct worker *next_idle; /* guarded by the pool's lock */
    sem_t woken;
    /* Set by whoever wakes it. */
    bool steered;
    cpu_set_t cores; /* to return to, if it was steered */
} worker;

struct slab_pool {
    pthread_mutex_t lock; /* guards all but the last three members */
    pthread_cond_t helper_left;
    slab_task *first, *last;
    atomic_size_t queued;
    loop *loops;
    worker *idle; /* the latest first, since its memory is the warmest */
    bool stopping;
    int niceness;
    unsigned thread_count;
    worker workers[];
};

/* The kernel often queues a woken thread behind its waker, and leaves it there for a millisecond
 * while another core falls idle. So a helper has to start elsewhere, and is then free again. */
static void steer_away(worker *helper)
{
    if (pthread_getaffinity_np(helper->thread, sizeof helper->cores, &helper->cores) != 0)
        return;
    cpu_set_t others = helper->cores;
    CPU_CLR(sched_getcpu(), &others);
    helper->steered = pthread_setaffinity_np(helper->thread, sizeof others, &others) == 0;
}

/* Called with the lock, which it releases before it wakes anyone. False if no worker is idle. */
static bool unlock_and_wake(slab_pool *pool, bool as_helper)
{
    worker *sleeper = pool->idle;
    if (sleeper)
        pool->idle = sleeper->next_idle;
    pthread_mutex_unlock(&pool->lock);
    if (!sleeper)
        return false;
    if (as_helper)
        steer_away(sleeper);
    sem_post(&sleeper->woken);
    return true;
}

/* Runs steps until none is left. A helper also leaves when a task is waiting, since the loop's own
 * caller will finish it anyway. */
static void run_steps(slab_pool *pool, loop *job, bool helping)
{
    size_t index;
    while (!(helping && pool->queued) && (index = job->next_index++) < job->count) {
        slab_error err;
        slab_status status = job->step(job->context, index, &err);
        if (status == SLAB_OK)
            continue;
        job->next_index = job->count;
        pthread_mutex_lock(&pool->lock);
        if (index < job->failed_index) {
            job->failed_index = index;
            job->failure = err;
            job->failure.kind = status;
        }
        pthread_mutex_unlock(&pool->lock);
    }
}

/* These three are entered and left with the lock held. */
static bool run_task(slab_pool *pool)
{
    slab_task *task = pool->first;
    if (!task)
        return false;
    pool->first = task->next;
    pool->queued--;
    pthread_mutex_unlock(&pool->lock);
    task->run(task->context);
    pthread_mutex_lock(&pool->lock);
    return true;
}

static bool help_loop(slab_pool *pool)
{
    loop *job = pool->loops;
    while (job && job->next_index >= job->count)
        job = job->next;
    if (!job)
        return false;
    job->helpers++;
    pthread_mutex_unlock(&pool->lock);
    run_steps(pool, job, true);
    pthread_mutex_lock(&pool->lock);
    if (--job->helpers == 0)
        pthread_cond_broadcast(&pool->helper_left);
    return true;
}

static void rest(slab_pool *pool, worker *self)
{
    self->next_idle = pool->idle;
    pool->idle = self;
    pthread_mutex_unlock(&pool->lock);
    while (sem_wait(&self->woken) != 0) /* interrupted by a signal */
        ;
    if (self->steered)
        sched_setaffinity(0, sizeof self->cores, &self->cores);
    self->steered = false;
    pthread_mutex_lock(&pool->lock);
}

static void *work(void *context)
{
    worker *self = context;
    slab_pool *pool = self->pool;
    /* On Linux this changes one thread. If it is refused, only latency suffers. */
    int ignored = nice(pool->niceness);
    (void)ignored;
    pthread_mutex_lock(&pool->lock);
    for (;;) {
        if (run_task(pool) || help_loop(pool))
            continue;
        if (pool->stopping)
            break;
        rest(pool, self);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

slab_status slab_pool_new(unsigned threads, int niceness, slab_pool **out, slab_error *err)
{
    slab_pool *pool = calloc(1, sizeof *pool + threads * sizeof(worker));
    if (!pool)
        return slab_no_memory(err);
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->helper_left, NULL);
    pool->niceness = niceness;
    for (; pool->thread_count < threads; pool->thread_count++) {
        worker *new = &pool->workers[pool->thread_count];
        new->pool = pool;
        sem_init(&new->woken, 0, 0);
        int failure = pthread_create(&new->thread, NULL, work, new);
        if (failure) {
            slab_pool_free(pool);
            return slab_fail_errno(err, failure, "starting a worker thread");
        }
    }
    *out = pool;
    return SLAB_OK;
}

void slab_pool_free(slab_pool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    while (unlock_and_wake(pool, false))
        pthread_mutex_lock(&pool->lock);
    for (unsigned i = 0; i < pool->thread_count; i++)
        pthread_join(pool->workers[i].thread, NULL);
    for (unsigned i = 0; i < pool->thread_count; i++)
        sem_destroy(&pool->workers[i].woken);
    pthread_cond_destroy(&pool->helper_left);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

void slab_pool_submit(slab_pool *pool, slab_task *task)
{
    task->next = NULL;
    pthread_mutex_lock(&pool->lock);
    *(pool->first ? &pool->last->next : &pool->first) = task;
    pool->last = task;
    pool->queued++;
    unlock_and_wake(pool, false);
}

size_t slab_pool_queued(slab_pool *pool)
{
    return pool->queued;
}

unsigned slab_pool_threads(const slab_pool *pool)
{
    return pool ? pool->thread_count : 1;
}

slab_status slab_parallel(slab_pool *pool, size_t count, slab_step_fn step, void *context,
                          slab_error *err)
{
    if (count < 2 || slab_pool_threads(pool) < 2 || !slab_effort_may_wait()) {
        for (size_t i = 0; i < count; i++)
            SLAB_TRY(step(context, i, err));
        return SLAB_OK;
    }
    loop job = {.step = step, .context = context, .count = count, .failed_index = count};
    pthread_mutex_lock(&pool->lock);
    job.next = pool->loops;
    pool->loops = &job;
    size_t helpers = (count < pool->thread_count ? count : pool->thread_count) - 1;
    while (unlock_and_wake(pool, true) && --helpers)
        pthread_mutex_lock(&pool->lock);

    run_steps(pool, &job, false);

    pthread_mutex_lock(&pool->lock);
    loop **place = &pool->loops;
    while (*place != &job)
        place = &(*place)->next;
    *place = job.next;
    while (job.helpers)
        pthread_cond_wait(&pool->helper_left, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
    if (job.failed_index == count)
        return SLAB_OK;
    *err = job.failure;
    return err->kind;
}
