/* The life of one request, as its loop sees it.
 *
 * It is tried on the loop first, then on the quick pool, then on the slow pool, each with more
 * time than the last. While a piece of the body is being sent, the bulk pool makes the next. */
#include "http/http.h"

#include "ops/metrics.h"
#include "slab/effort.h"

#include <poll.h>
#include <stdlib.h>

#define LOOP_NANOSECONDS 400000
#define QUICK_NANOSECONDS MILLISECONDS(10)
#define PROMPT_NANOSECONDS MILLISECONDS(50)
#define DOUBT_NANOSECONDS SECONDS(1)

enum { PROVEN_BYTES = 8 << 20 };

void *http_exchange_begin(void *loop, const char *target, struct MHD_Connection *connection)
{
    size_t size = strlen(target) + 1;
    http_exchange *exchange = malloc(sizeof *exchange + size);
    if (exchange) {
        *exchange = (http_exchange){.loop = loop, .connection = connection};
        memcpy(exchange->target, target, size);
    }
    return exchange;
}

static void destroy(http_exchange *exchange)
{
    http_discard(exchange);
    slab_session_free(exchange->request.session);
    api_request_clear(&exchange->request);
    free(exchange);
}

/* On resuming, versions up to at least 1.0.2 read before they call the handler, and drop a client
 * that has finished sending. They call the handler first for a connection with a timeout of its
 * own, which some do not set once it is suspended. */
static void set_own_timeout(http_exchange *exchange, bool own)
{
    exchange->own_timeout = own;
    MHD_set_connection_option(exchange->connection, MHD_CONNECTION_OPTION_TIMEOUT,
                              exchange->loop->server->config->idle_seconds + own);
}

static void suspend(http_exchange *exchange)
{
    exchange->suspended = true;
    TAILQ_INSERT_TAIL(&exchange->loop->suspended, exchange, among_suspended);
    MHD_suspend_connection(exchange->connection);
}

static void leave_queues(http_exchange *exchange)
{
    if (exchange->queued) {
        exchange->queued = false;
        TAILQ_REMOVE(&exchange->loop->starved, exchange, in_queue);
        exchange->loop->server->starved--;
        ops_metrics_adjust(OPS_QUEUED, -1);
    }
    http_vigil_leave(exchange);
}

static void resume(http_exchange *exchange)
{
    leave_queues(exchange);
    if (!exchange->suspended)
        return;
    exchange->suspended = false;
    TAILQ_REMOVE(&exchange->loop->suspended, exchange, among_suspended);
    MHD_resume_connection(exchange->connection);
}

static void queue_for_memory(http_exchange *exchange)
{
    exchange->queued = true;
    TAILQ_INSERT_TAIL(&exchange->loop->starved, exchange, in_queue);
    exchange->loop->server->starved++;
    ops_metrics_adjust(OPS_QUEUED, 1);
}

void http_exchange_retry(http_exchange *exchange)
{
    if (exchange->phase != HTTP_SENDING)
        exchange->phase = HTTP_UNTRIED;
    resume(exchange);
}

void http_exchange_abandon(http_exchange *exchange)
{
    exchange->abandoned = true;
    if (exchange->working)
        slab_session_cancel(exchange->request.session);
    else
        resume(exchange);
}

/* A client that has only finished sending, as `nc -N` does, looks like one that has left, until
 * something is sent to it. So one that closes right after its request, or during the reply, has the
 * benefit of the doubt for a while. */
bool http_exchange_is_deserted(http_exchange *exchange, short events, uint64_t now)
{
    if (!events)
        exchange->lingered |= now > exchange->started + PROMPT_NANOSECONDS;
    if (events != POLLRDHUP)
        return events != 0;
    if (exchange->vigil || (exchange->lingered && !exchange->holding))
        return true;
    return now > exchange->last_sent + DOUBT_NANOSECONDS;
}

static void set_working(http_exchange *exchange, bool working)
{
    exchange->working = working;
    exchange->loop->server->working += working ? 1 : -1;
}

static void start_job(http_exchange *exchange, slab_pool *pool, void (*work)(void *),
                      void (*finish)(void *))
{
    set_working(exchange, true);
    exchange->pool = pool;
    exchange->job =
        (http_job){.work = work, .finish = finish, .context = exchange, .loop = exchange->loop};
    http_job_submit(&exchange->job, pool);
}

/* Before the headers. */

/* Each attempt sees the files afresh. */
static bool renew_session(http_exchange *exchange)
{
    slab_session_free(exchange->request.session);
    exchange->request.session = slab_session_new(exchange->loop->server->catalog);
    return exchange->request.session != NULL;
}

static void attempt_on_worker(void *context)
{
    http_exchange *exchange = context;
    bool quick = exchange->pool == exchange->loop->server->quick;
    http_attempt(exchange, quick ? QUICK_NANOSECONDS : 0, true);
}

static void finish_attempt(void *context)
{
    http_exchange *exchange = context;
    set_working(exchange, false);
    if (exchange->phase == HTTP_DEFERRED && !exchange->abandoned && renew_session(exchange))
        start_job(exchange, exchange->loop->server->slow, attempt_on_worker, finish_attempt);
    else
        resume(exchange);
}

static void refuse_waiter(http_exchange *exchange)
{
    slab_error err;
    slab_error_set(&err, SLAB_BUSY, "over the limit of %u waiting requests; try again",
                   exchange->loop->server->config->max_waiters);
    api_fail(&exchange->request, &err, &exchange->reply);
    http_answer_with_reply(exchange);
}

static enum MHD_Result proceed(http_exchange *exchange)
{
    if (exchange->phase == HTTP_UNTRIED) {
        if (!renew_session(exchange))
            return MHD_NO;
        http_attempt(exchange, LOOP_NANOSECONDS, false);
    }
    if (exchange->phase == HTTP_WAITING && !http_vigil_join(exchange))
        refuse_waiter(exchange);
    if (exchange->phase == HTTP_READY)
        return http_send(exchange);

    if (exchange->phase == HTTP_DEFERRED) {
        if (!renew_session(exchange))
            return MHD_NO;
        start_job(exchange, exchange->loop->server->quick, attempt_on_worker, finish_attempt);
    } else {
        slab_session_free(exchange->request.session); /* it would keep old files open */
        exchange->request.session = NULL;
        if (exchange->phase == HTTP_STARVED)
            queue_for_memory(exchange);
    }
    set_own_timeout(exchange, true);
    suspend(exchange);
    return MHD_YES;
}

static void arrive(http_exchange *exchange, const char *method, const char *version)
{
    struct MHD_Connection *connection = exchange->connection;
    exchange->socket =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    exchange->peer =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;
    exchange->method = method;
    exchange->head = strcmp(method, "HEAD") == 0;
    exchange->old_protocol = strcmp(version, "HTTP/1.0") == 0;
    exchange->started = exchange->asked = exchange->last_sent = slab_now();
    exchange->loop->active++;
    exchange->phase = HTTP_UNTRIED;
    if (!http_admit(exchange))
        http_answer_with_reply(exchange);
}

/* An answer on the first call would end keep-alive, which suits only a request whose body is
 * unwanted. */
enum MHD_Result http_exchange_handle(void *loop, struct MHD_Connection *, const char *,
                                     const char *method, const char *version, const char *,
                                     size_t *upload_size, void **context)
{
    http_exchange *exchange = *context;
    if (!exchange || exchange->abandoned || ((http_loop *)loop)->server->aborting)
        return MHD_NO;
    if (exchange->own_timeout)
        set_own_timeout(exchange, false);
    bool first_call = !exchange->begun;
    exchange->begun = true;
    if (*upload_size || (first_call && http_method_is_allowed(method))) {
        *upload_size = 0;
        return MHD_YES;
    }
    if (exchange->phase == HTTP_ARRIVING)
        arrive(exchange, method, version);
    return proceed(exchange);
}

/* After the headers. */

static void produce_on_worker(void *context)
{
    http_produce_ahead(context);
}

static void finish_piece(void *context)
{
    http_exchange *exchange = context;
    set_working(exchange, false);
    if (exchange->awaits_turn)
        exchange->turn_began = slab_now();
    exchange->awaits_turn = exchange->hungry;
    if (!exchange->connection)
        destroy(exchange);
    else if (exchange->suspended && exchange->hungry && !exchange->abandoned)
        queue_for_memory(exchange);
    else
        resume(exchange);
}

static void order_piece(http_exchange *exchange)
{
    exchange->proven = exchange->sent > PROVEN_BYTES;
    start_job(exchange, exchange->loop->server->bulk, produce_on_worker, finish_piece);
}

ssize_t http_exchange_read(void *context, uint64_t, char *to, size_t size)
{
    http_exchange *exchange = context;
    http_server *server = exchange->loop->server;
    if (exchange->abandoned || server->aborting)
        return MHD_CONTENT_READER_END_WITH_ERROR;
    if (!exchange->current.bytes.length && !exchange->working) {
        exchange->current = exchange->ahead;
        exchange->ahead = (http_piece){};
    }
    size_t count = http_piece_take(server, &exchange->current, to, size);
    if (!exchange->working && exchange->ended && !count)
        return exchange->broken ? MHD_CONTENT_READER_END_WITH_ERROR
                                : MHD_CONTENT_READER_END_OF_STREAM;
    if (!exchange->working && !exchange->ended && !exchange->ahead.bytes.length &&
        (!count || http_may_work_ahead(exchange)))
        order_piece(exchange);
    if (count)
        exchange->last_sent = slab_now();
    else
        suspend(exchange);
    exchange->sent += count;
    return (ssize_t)count;
}

static void record(const http_exchange *exchange, bool complete)
{
    const api_route *route = exchange->request.route;
    ops_access access = {.peer = exchange->peer,
                         .method = exchange->method,
                         .target = exchange->target,
                         .status = exchange->phase == HTTP_SENDING ? exchange->status : 0,
                         .bytes = complete || exchange->body == HTTP_STREAMED ? exchange->sent : 0,
                         .nanoseconds = slab_now() - exchange->started,
                         .complete = complete};
    if (access.status)
        ops_metrics_record(route ? route->name : NULL, access.status, access.nanoseconds,
                           access.bytes);
    if (exchange->loop->server->log)
        ops_access_log_write(exchange->loop->server->log, &access);
}

void http_exchange_end(void *, struct MHD_Connection *, void **context,
                       enum MHD_RequestTerminationCode code)
{
    http_exchange *exchange = *context;
    if (!exchange)
        return;
    *context = NULL;
    if (exchange->phase != HTTP_ARRIVING) {
        record(exchange, code == MHD_REQUEST_TERMINATED_COMPLETED_OK);
        exchange->loop->active--;
    }
    http_set_cork(exchange, false);
    http_guard_leave(exchange);
    http_holders_leave(exchange);
    exchange->connection = NULL;
    if (exchange->working)
        slab_session_cancel(exchange->request.session);
    else
        destroy(exchange);
}
