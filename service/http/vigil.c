/* `wait=`. Requests with the same target share a vigil, which asks at each tick whether their files
 * have changed, and if so runs the request itself. Only when that finds rows do the others wake.
 * Asking, unlike inotify, also sees what another machine writes to a network file system. */
#include "http/http.h"

#include "ops/metrics.h"
#include "slab/effort.h"
#include "slab/hash.h"

#include <stdlib.h>

typedef struct http_vigil {
    LIST_ENTRY(http_vigil) in_loop;
    http_exchanges waiters;
    uint64_t target_hash;
    bool checking;
    /* These belong to the job while it is checking. */
    http_job job;
    api_request request;
    bool over;
} vigil;

static void check(void *context)
{
    vigil *self = context;
    slab_session **session = &self->request.session;
    if (*session && !slab_session_outdated(*session))
        return;
    slab_session_free(*session);
    *session = slab_session_new(self->job.loop->server->catalog);
    api_reply reply = {0};
    slab_error err;
    slab_status status = *session ? api_handle(&self->request, &reply, &err) : SLAB_NO_MEMORY;
    self->over = status == SLAB_OK ? !reply.wait : !slab_is_transient(status);
    api_reply_clear(&reply);
    if (status != SLAB_OK || self->over) {
        slab_session_free(*session);
        *session = NULL;
    }
}

static void wake(http_exchange *waiter)
{
    waiter->asked = slab_now();
    http_exchange_retry(waiter);
}

static void finish_check(void *context)
{
    vigil *self = context;
    while (self->over && !TAILQ_EMPTY(&self->waiters))
        wake(TAILQ_FIRST(&self->waiters));
    self->checking = self->over = false;
}

static void destroy(vigil *self)
{
    slab_session_free(self->request.session);
    api_request_clear(&self->request);
    free(self);
}

static vigil *find_or_make(const http_exchange *exchange)
{
    http_loop *loop = exchange->loop;
    uint64_t hash = api_request_hash(&exchange->request, 0);
    vigil *self = LIST_FIRST(&loop->vigils);
    while (self && self->target_hash != hash)
        self = LIST_NEXT(self, in_loop);
    if (self || !(self = calloc(1, sizeof *self)))
        return self;
    slab_error err;
    if (api_request_parse(exchange->target, exchange->request.base_path, &self->request, &err) !=
        SLAB_OK) {
        destroy(self);
        return NULL;
    }
    self->target_hash = hash;
    self->job = (http_job){.work = check, .finish = finish_check, .context = self, .loop = loop};
    TAILQ_INIT(&self->waiters);
    LIST_INSERT_HEAD(&loop->vigils, self, in_loop);
    return self;
}

bool http_vigil_join(http_exchange *exchange)
{
    http_server *server = exchange->loop->server;
    if (server->waiters++ >= server->config->max_waiters ||
        !(exchange->vigil = find_or_make(exchange))) {
        server->waiters--;
        return false;
    }
    TAILQ_INSERT_TAIL(&exchange->vigil->waiters, exchange, in_queue);
    ops_metrics_adjust(OPS_WAITERS, 1);
    return true;
}

void http_vigil_leave(http_exchange *exchange)
{
    if (!exchange->vigil)
        return;
    TAILQ_REMOVE(&exchange->vigil->waiters, exchange, in_queue);
    exchange->vigil = NULL;
    exchange->loop->server->waiters--;
    ops_metrics_adjust(OPS_WAITERS, -1);
}

/* They asked for the same wait, so the first to have come is about the first to time out. */
static void wake_expired(vigil *self, uint64_t now)
{
    http_exchange *first;
    while ((first = TAILQ_FIRST(&self->waiters)) &&
           (first->wait_until <= now || first->loop->server->draining))
        wake(first);
}

void http_vigils_tick(http_loop *loop, uint64_t now)
{
    for (vigil *self = LIST_FIRST(&loop->vigils), *next; self; self = next) {
        next = LIST_NEXT(self, in_loop);
        wake_expired(self, now);
        if (self->checking)
            continue;
        if (TAILQ_EMPTY(&self->waiters)) {
            LIST_REMOVE(self, in_loop);
            destroy(self);
        } else {
            self->checking = true;
            http_job_submit(&self->job, loop->server->quick);
        }
    }
}
