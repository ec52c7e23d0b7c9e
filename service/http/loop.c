/* A network thread. It drives libmicrohttpd itself, so that it can also take back finished jobs
 * and, at each tick, look after the connections that the library ignores while suspended. */
#include "http/http.h"

#include "ops/metrics.h"
#include "slab/effort.h"

#include <errno.h>
#include <limits.h>
#include <netinet/in.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    TICK_MILLISECONDS = 10,
    RETRIES_PER_TICK = 64,
    POLLED_AT_ONCE = 256,
    LEAN_BYTES = 32 << 10,
    ROOMY_BYTES = 160 << 10, /* 10,000 row numbers, with their commas escaped */
};

static void wake(http_loop *loop)
{
    eventfd_write(loop->wake, 1);
}

static void post(http_job *job)
{
    http_loop *loop = job->loop;
    pthread_mutex_lock(&loop->lock);
    if (STAILQ_EMPTY(&loop->mailbox))
        wake(loop); /* under the lock, as the loop may end once it has the job */
    STAILQ_INSERT_TAIL(&loop->mailbox, job, in_mailbox);
    pthread_mutex_unlock(&loop->lock);
}

static void run_job(void *context)
{
    http_job *job = context;
    job->work(job->context);
    post(job);
}

void http_job_submit(http_job *job, slab_pool *pool)
{
    job->loop->jobs++;
    job->task = (slab_task){.run = run_job, .context = job};
    slab_pool_submit(pool, &job->task);
}

static void empty_mailbox(http_loop *loop)
{
    pthread_mutex_lock(&loop->lock);
    http_job *job = STAILQ_FIRST(&loop->mailbox);
    STAILQ_INIT(&loop->mailbox);
    pthread_mutex_unlock(&loop->lock);
    for (http_job *next; job; job = next) {
        next = STAILQ_NEXT(job, in_mailbox);
        loop->jobs -= job->work != NULL;
        job->finish(job->context);
    }
}

static void count_closed(http_loop *loop, http_tier tier)
{
    loop->connections--;
    loop->server->connections--;
    loop->server->roomy_connections -= tier == HTTP_ROOMY;
    ops_metrics_adjust(OPS_CONNECTIONS, -1);
}

static void notice_connection(void *context, struct MHD_Connection *connection, void **,
                              enum MHD_ConnectionNotificationCode code)
{
    http_loop *loop = context;
    const struct MHD_Daemon *daemon =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_DAEMON)->daemon;
    http_tier tier = daemon == loop->daemons[HTTP_ROOMY] ? HTTP_ROOMY : HTTP_LEAN;
    if (code == MHD_CONNECTION_NOTIFY_STARTED) {
        loop->arriving[tier]--;
        loop->open[tier]++;
        if (loop->server->config->tls_cert)
            http_spin_watch(connection);
    } else {
        loop->open[tier]--;
        count_closed(loop, tier);
    }
}

typedef struct {
    http_job job;
    int socket;
    http_tier tier;
    struct sockaddr_storage peer;
} adoption;

static void finish_adoption(void *context)
{
    adoption *new = context;
    http_loop *loop = new->job.loop;
    loop->arriving[new->tier]++;
    MHD_add_connection(loop->daemons[new->tier], new->socket, (struct sockaddr *)&new->peer,
                       sizeof(struct sockaddr_in6));
    free(new);
}

void http_loop_adopt(http_loop *loop, int socket, const struct sockaddr_storage *peer,
                     http_tier tier)
{
    loop->connections++;
    loop->server->roomy_connections += tier == HTTP_ROOMY;
    adoption *new = malloc(sizeof *new);
    if (!new) {
        close(socket);
        count_closed(loop, tier);
        return;
    }
    *new =
        (adoption){{.finish = finish_adoption, .context = new, .loop = loop}, socket, tier, *peer};
    post(&new->job);
}

static void abandon_departed(http_loop *loop, uint64_t now)
{
    for (http_exchange *next = TAILQ_FIRST(&loop->suspended); next;) {
        struct pollfd sockets[POLLED_AT_ONCE];
        http_exchange *polled[POLLED_AT_ONCE];
        nfds_t count = 0;
        for (; next && count < POLLED_AT_ONCE; next = TAILQ_NEXT(next, among_suspended)) {
            polled[count] = next;
            sockets[count++] = (struct pollfd){.fd = next->socket, .events = POLLRDHUP};
        }
        poll(sockets, count, 0);
        for (nfds_t i = 0; i < count; i++)
            if (http_exchange_is_deserted(polled[i], sockets[i].revents, now) ||
                loop->server->aborting)
                http_exchange_abandon(polled[i]);
    }
}

static bool needs_ticks(const http_loop *loop)
{
    return !TAILQ_EMPTY(&loop->suspended) || !LIST_EMPTY(&loop->vigils) ||
           !TAILQ_EMPTY(&loop->guards) || !TAILQ_EMPTY(&loop->holders) || loop->rush.batched ||
           loop->server->aborting;
}

static void tick(http_loop *loop)
{
    uint64_t now = slab_now();
    if (now < loop->next_tick)
        return;
    loop->next_tick = now + MILLISECONDS(TICK_MILLISECONDS);
    abandon_departed(loop, now);
    http_holders_tick(loop, now);
    http_vigils_tick(loop, now);
    for (int i = 0; i < RETRIES_PER_TICK && !TAILQ_EMPTY(&loop->starved); i++)
        http_exchange_retry(TAILQ_FIRST(&loop->starved));
}

static void wait_for_events(http_loop *loop)
{
    struct pollfd watched[1 + HTTP_TIERS] = {{.fd = loop->wake, .events = POLLIN}};
    MHD_UNSIGNED_LONG_LONG timeout = needs_ticks(loop) ? TICK_MILLISECONDS : INT_MAX;
    nfds_t count = 1;
    for (int tier = 0; tier < HTTP_TIERS; tier++) {
        MHD_UNSIGNED_LONG_LONG wanted;
        if (!loop->open[tier])
            continue;
        if (MHD_get_timeout(loop->daemons[tier], &wanted) == MHD_YES && wanted < timeout)
            timeout = wanted;
        int fd = MHD_get_daemon_info(loop->daemons[tier], MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
        watched[count++] = (struct pollfd){.fd = fd, .events = POLLIN};
    }
    if (timeout)
        http_spin_reset();
    else if (loop->server->config->tls_cert && http_spin_detected())
        timeout = TICK_MILLISECONDS;
    if (!timeout || poll(watched, count, (int)timeout) <= 0)
        return;
    http_spin_reset();
    eventfd_t ignored;
    if (watched[0].revents)
        eventfd_read(loop->wake, &ignored);
}

/* From version 1.0, the library starts an added connection only when it next runs. If it cannot, it
 * closes the socket without a word. */
static void run_daemon(http_loop *loop, http_tier tier)
{
    if (loop->open[tier] || loop->arriving[tier])
        MHD_run(loop->daemons[tier]);
    for (; loop->arriving[tier]; loop->arriving[tier]--)
        count_closed(loop, tier);
}

static void turn(http_loop *loop)
{
    empty_mailbox(loop);
    if (needs_ticks(loop))
        tick(loop);
    http_guards_check(loop);
    for (int tier = 0; tier < HTTP_TIERS; tier++)
        run_daemon(loop, tier);
}

/* The library aborts the process if it is stopped with a connection suspended. */
static void *run(void *context)
{
    http_loop *loop = context;
    for (;;) {
        bool last_chance = loop->server->aborting;
        turn(loop);
        if (last_chance && !loop->jobs && TAILQ_EMPTY(&loop->suspended) &&
            LIST_EMPTY(&loop->vigils))
            return NULL;
        uint64_t began = slab_now();
        wait_for_events(loop);
        http_rush_note_wait(loop, began, slab_now());
    }
}

/* We parse the raw target. Newer versions would refuse %00 themselves, in HTML. */
static size_t leave_escaped(void *, struct MHD_Connection *, char *text)
{
    return strlen(text);
}

static struct MHD_Daemon *start_daemon(http_loop *loop, size_t connection_bytes)
{
    static const struct MHD_OptionItem none[] = {{.option = MHD_OPTION_END}};
    const http_config *config = loop->server->config;
    /* In turbo mode, the library never frees a connection that times out in its handshake. */
    unsigned flags = MHD_USE_EPOLL | MHD_USE_NO_LISTEN_SOCKET | MHD_ALLOW_SUSPEND_RESUME |
                     (config->tls_cert ? MHD_USE_TLS : MHD_USE_TURBO);
    /* clang-format off */
    return MHD_start_daemon(flags, 0, NULL, NULL, http_exchange_handle, loop,
        MHD_OPTION_URI_LOG_CALLBACK, http_exchange_begin, loop,
        MHD_OPTION_UNESCAPE_CALLBACK, leave_escaped, NULL,
        MHD_OPTION_NOTIFY_COMPLETED, http_exchange_end, loop,
        MHD_OPTION_NOTIFY_CONNECTION, notice_connection, loop,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, connection_bytes,
        MHD_OPTION_CONNECTION_LIMIT, config->max_connections + 1,
        MHD_OPTION_CONNECTION_TIMEOUT, config->idle_seconds,
        MHD_OPTION_SIGPIPE_HANDLED_BY_APP, 1,
        MHD_OPTION_ARRAY, config->tls_cert ? http_tls_options() : none,
        MHD_OPTION_END);
    /* clang-format on */
}

static void close_loop(http_loop *loop)
{
    for (int tier = 0; tier < HTTP_TIERS; tier++)
        if (loop->daemons[tier])
            MHD_stop_daemon(loop->daemons[tier]);
    if (loop->wake >= 0)
        close(loop->wake);
    pthread_mutex_destroy(&loop->lock);
}

slab_status http_loop_start(http_server *server, http_loop *loop, slab_error *err)
{
    loop->server = server;
    TAILQ_INIT(&loop->suspended);
    TAILQ_INIT(&loop->starved);
    TAILQ_INIT(&loop->holders);
    TAILQ_INIT(&loop->guards);
    STAILQ_INIT(&loop->mailbox);
    pthread_mutex_init(&loop->lock, NULL);
    loop->wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    loop->daemons[HTTP_LEAN] = start_daemon(loop, LEAN_BYTES);
    loop->daemons[HTTP_ROOMY] = start_daemon(loop, ROOMY_BYTES);
    if (loop->wake >= 0 && loop->daemons[HTTP_LEAN] && loop->daemons[HTTP_ROOMY] &&
        (errno = pthread_create(&loop->thread, NULL, run, loop)) == 0)
        return SLAB_OK;
    slab_fail_errno(err, errno, "starting a network thread");
    close_loop(loop);
    return SLAB_IO;
}

void http_loop_join(http_loop *loop)
{
    wake(loop);
    pthread_join(loop->thread, NULL);
    close_loop(loop);
}
