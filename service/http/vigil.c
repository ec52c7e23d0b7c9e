/* `wait=`. Requests with the same target share a vigil, which asks at each tick whether their files
 * have changed, and if so runs the request itself. Only when that finds rows do the others wake.
 * Asking, unlike inotify, also sees what another machine writes to a network file system. */
#include "http/http.h"

#include "ops/metrics.h"
#include "slab/effort.h"
#include "slab/hash.h"

#include <stdlib.h>

/* For changes that the open files do not show: a new virtual source, a symlink that was turned. */
#define RERUN_NANOSECONDS SECONDS(1)

typedef struct http_vigil {
    LIST_ENTRY(http_vigil) in_loop;
    http_exchanges waiters;
    uint64_t target_hash;
    /* These belong to the job during a round. */
    struct http_vigil *next_in_round;
    api_request request;
    uint64_t last_run;
    bool over;
} vigil;

static void check(vigil *self, const http_round *round)
{
    slab_session **session = &self->request.session;
    if (*session && round->began < self->last_run + RERUN_NANOSECONDS &&
        !slab_session_outdated(*session))
        return;
    self->last_run = round->began;
    slab_session_free(*session);
    *session = slab_session_new(round->job.loop->server->catalog);
    if (!*session)
        return;
    slab_session_set_start(*session, round->began);
    api_reply reply = {};
    slab_error err;
    slab_status status = api_handle(&self->request, &reply, &err);
    self->over = status == SLAB_OK ? !reply.wait : !slab_is_transient(status);
    api_reply_clear(&reply);
    if (status != SLAB_OK || self->over) {
        slab_session_free(*session);
        *session = NULL;
    }
}

static void check_all(void *context)
{
    const http_round *round = context;
    for (vigil *self = round->first; self; self = self->next_in_round)
        check(self, round);
}

/* Any file that was opened after `since` is recent enough for it. */
static void wake(http_exchange *waiter, uint64_t since)
{
    if (since > waiter->asked)
        waiter->asked = since;
    http_exchange_retry(waiter);
}

static void finish_round(void *context)
{
    http_round *round = context;
    for (vigil *self = round->first; self; self = self->next_in_round) {
        while (self->over && !TAILQ_EMPTY(&self->waiters))
            wake(TAILQ_FIRST(&self->waiters), round->began);
        self->over = false;
    }
    round->first = NULL;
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

static void wake_expired(vigil *self, uint64_t now)
{
    for (http_exchange *waiter = TAILQ_FIRST(&self->waiters), *next; waiter; waiter = next) {
        next = TAILQ_NEXT(waiter, in_queue);
        if (waiter->wait_until <= now || waiter->loop->server->draining)
            wake(waiter, now);
    }
}

/* Drops the vigils that nobody keeps any more, and checks the rest. */
static void start_round(http_loop *loop, uint64_t now)
{
    http_round *round = &loop->round;
    *round = (http_round){
        .job = {.work = check_all, .finish = finish_round, .context = round, .loop = loop},
        .began = now};
    for (vigil *self = LIST_FIRST(&loop->vigils), *next; self; self = next) {
        next = LIST_NEXT(self, in_loop);
        if (TAILQ_EMPTY(&self->waiters)) {
            LIST_REMOVE(self, in_loop);
            destroy(self);
        } else {
            self->next_in_round = round->first;
            round->first = self;
        }
    }
    if (round->first)
        http_job_submit(&round->job, loop->server->quick);
}

void http_vigils_tick(http_loop *loop, uint64_t now)
{
    for (vigil *self = LIST_FIRST(&loop->vigils); self; self = LIST_NEXT(self, in_loop))
        wake_expired(self, now);
    if (!loop->round.first)
        start_round(loop, now);
}
