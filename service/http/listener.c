/* The listening socket, and the thread that deals its connections out to the loops. It holds each
 * one until its first bytes show which tier it needs, so a silent one costs next to nothing. */
#include "http/http.h"

#include "ops/metrics.h"
#include "slab/effort.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    ALWAYS_ROOMY = 8, /* connections: a browser's, or a script's */
    MOST_ROOMY = 128,
    PEEKED_BYTES = 4096,
    CROWD = 256, /* connections */
    UNSENT_IN_A_CROWD = 64 << 10,
    PATIENCE_MILLISECONDS = 1000, /* with a surplus connection */
    BACKOFF_MICROSECONDS = 10000,
    EVENTS = 64,
};

typedef struct arrival {
    int socket;
    bool surplus; /* over the limit on connections */
    uint64_t deadline;
    struct sockaddr_storage peer;
    TAILQ_ENTRY(arrival) by_age;
} arrival;

typedef TAILQ_HEAD(arrivals, arrival) arrivals;

typedef struct http_listener {
    http_server *server;
    int socket, stop, epoll;
    bool running;
    pthread_t thread;
    unsigned surplus;
    arrivals welcome, unwelcome;
} listener;

bool http_is_loopback(const struct sockaddr *address)
{
    if (address->sa_family == AF_INET)
        return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> 24 == 127;
    const struct in6_addr *six = &((const struct sockaddr_in6 *)address)->sin6_addr;
    return IN6_IS_ADDR_LOOPBACK(six) || (IN6_IS_ADDR_V4MAPPED(six) && six->s6_addr[12] == 127);
}

static slab_status resolve(const char *text, struct addrinfo **out, slab_error *err)
{
    const char *colon = strrchr(text, ':');
    int bracket = *text == '[';
    char host[NI_MAXHOST];
    snprintf(host, sizeof host, "%.*s", (int)(colon - text) - 2 * bracket, text + bracket);
    struct addrinfo hints = {.ai_flags = AI_PASSIVE | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    int failure = getaddrinfo(*host ? host : NULL, colon + 1, &hints, out);
    return failure ? slab_fail(err, SLAB_INVALID, "cannot listen on %s: %s", text,
                               gai_strerror(failure))
                   : SLAB_OK;
}

/* Where the system's default is BBR, it paces loopback too, with a timer for each few segments. */
static void avoid_pacing(int socket)
{
    static const char always_there[] = "reno";
    setsockopt(socket, IPPROTO_TCP, TCP_CONGESTION, always_there, strlen(always_there));
}

static bool bind_to(listener *self, const struct addrinfo *address)
{
    int yes = 1;
    self->socket = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (self->socket >= 0 && http_is_loopback(address->ai_addr))
        avoid_pacing(self->socket);
    return self->socket >= 0 &&
           setsockopt(self->socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) == 0 &&
           bind(self->socket, address->ai_addr, address->ai_addrlen) == 0 &&
           listen(self->socket, SOMAXCONN) == 0;
}

static void describe_address(listener *self)
{
    http_server *server = self->server;
    struct sockaddr_in6 bound = {}; /* the larger of the two kinds */
    struct sockaddr *address = (struct sockaddr *)&bound;
    socklen_t size = sizeof bound;
    char host[INET6_ADDRSTRLEN] = "", port[8] = "";
    getsockname(self->socket, address, &size);
    getnameinfo(address, size, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    bool six = address->sa_family == AF_INET6;
    server->loopback = http_is_loopback(address);
    snprintf(server->url, sizeof server->url, "%s://%s%s%s:%s%s",
             server->config->tls_cert ? "https" : "http", six ? "[" : "", host, six ? "]" : "",
             port, server->config->base_path);
}

slab_status http_listen(http_server *server, slab_error *err)
{
    listener *self = server->listener = malloc(sizeof *self);
    if (!self)
        return slab_no_memory(err);
    *self = (listener){.server = server, .socket = -1, .stop = -1, .epoll = -1};
    TAILQ_INIT(&self->welcome);
    TAILQ_INIT(&self->unwelcome);
    struct addrinfo *found;
    SLAB_TRY(resolve(server->config->listen, &found, err));
    const struct addrinfo *address = found; /* for `localhost`, IPv4 reaches the most clients */
    while (address->ai_family != AF_INET && address->ai_next)
        address = address->ai_next;
    int failure = bind_to(self, address) ? 0 : errno;
    freeaddrinfo(found);
    if (failure)
        return slab_fail(err, SLAB_IO, "cannot listen on %s: %s; --listen sets another address",
                         server->config->listen, strerror(failure));
    describe_address(self);
    return SLAB_OK;
}

/* The request line is long, or cannot be seen. */
static bool needs_room(const http_server *server, int socket)
{
    char start[PEEKED_BYTES];
    ssize_t size = recv(socket, start, sizeof start, MSG_PEEK);
    return size > 0 && (server->config->tls_cert || (size > 512 && !memchr(start, '\n', size)));
}

/* Left alone, the kernel takes megabytes for each client that does not read. */
static void limit_unsent(int socket)
{
    setsockopt(socket, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &(int){UNSENT_IN_A_CROWD}, sizeof(int));
}

static void deal(http_server *server, const arrival *new)
{
    if (server->connections > CROWD)
        limit_unsent(new->socket);
    http_loop *idlest = server->loops;
    for (http_loop *loop = server->loops; loop < server->loops + server->loop_count; loop++)
        if (loop->connections < idlest->connections)
            idlest = loop;
    unsigned roomy = server->roomy_connections;
    bool room = roomy < ALWAYS_ROOMY || (roomy < MOST_ROOMY && needs_room(server, new->socket));
    http_loop_adopt(idlest, new->socket, &new->peer, room ? HTTP_ROOMY : HTTP_LEAN);
}

static void turn_away(const http_server *server, int socket)
{
    char request[PEEKED_BYTES]; /* left unread, it would make the close a reset */
    if (recv(socket, request, sizeof request, 0) > 0 && !server->config->tls_cert)
        dprintf(socket,
                "HTTP/1.1 503 Service Unavailable\r\nConnection: close\r\nRetry-After: 1\r\n"
                "Content-Type: application/json\r\n\r\n{\"error\":\"unavailable\",\"message\":"
                "\"over the limit of %u connections; try again\"}\n",
                server->config->max_connections);
    close(socket);
    ops_metrics_record(NULL, 503, 0, 0);
}

static arrivals *queue_of(listener *self, const arrival *new)
{
    return new->surplus ? &self->unwelcome : &self->welcome;
}

static void pass_on(listener *self, arrival *new)
{
    epoll_ctl(self->epoll, EPOLL_CTL_DEL, new->socket, NULL);
    TAILQ_REMOVE(queue_of(self, new), new, by_age);
    self->surplus -= new->surplus;
    if (new->surplus)
        turn_away(self->server, new->socket);
    else
        deal(self->server, new);
    free(new);
}

static bool watch(const listener *self, int fd, void *tag)
{
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = tag};
    return epoll_ctl(self->epoll, EPOLL_CTL_ADD, fd, &event) == 0;
}

/* Without descriptors or memory it leaves the connection in the kernel's queue for a while. */
static void accept_one(listener *self)
{
    http_server *server = self->server;
    arrival *new = self->surplus < EVENTS ? calloc(1, sizeof *new) : NULL;
    socklen_t size = sizeof new->peer;
    if (new)
        new->socket = accept4(self->socket, (struct sockaddr *)&new->peer, &size,
                              SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (!new || new->socket < 0) {
        if (!new || (errno != EAGAIN && errno != ECONNABORTED))
            usleep(BACKOFF_MICROSECONDS);
        free(new);
        return;
    }
    new->surplus = server->connections >= server->config->max_connections;
    new->deadline = slab_now() + (new->surplus ? MILLISECONDS(PATIENCE_MILLISECONDS)
                                               : SECONDS(server->config->idle_seconds));
    self->surplus += new->surplus;
    if (!new->surplus) {
        server->connections++;
        ops_metrics_adjust(OPS_CONNECTIONS, 1);
    }
    TAILQ_INSERT_TAIL(queue_of(self, new), new, by_age);
    if (!watch(self, new->socket, new))
        pass_on(self, new);
}

/* Whoever gets such a socket reads what has come after all, and then finds its end. */
static void dismiss_silent(listener *self, arrivals *queue, uint64_t now)
{
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it misses that TAILQ_REMOVE changes the head */
    for (arrival *old = TAILQ_FIRST(queue), *next; old && old->deadline <= now; old = next) {
        next = TAILQ_NEXT(old, by_age);
        shutdown(old->socket, SHUT_RD);
        pass_on(self, old);
    }
}

static void *run(void *context)
{
    listener *self = context;
    for (bool stopping = false; !stopping;) {
        struct epoll_event events[EVENTS];
        int timeout = TAILQ_EMPTY(&self->welcome) && !self->surplus ? -1 : PATIENCE_MILLISECONDS;
        int count = epoll_wait(self->epoll, events, EVENTS, timeout);
        for (int i = 0; i < count; i++) {
            if (events[i].data.ptr == self)
                accept_one(self);
            else if (events[i].data.ptr)
                pass_on(self, events[i].data.ptr);
        }
        stopping = self->server->draining;
        uint64_t now = stopping ? UINT64_MAX : slab_now();
        dismiss_silent(self, &self->welcome, now);
        dismiss_silent(self, &self->unwelcome, now);
    }
    return NULL;
}

slab_status http_start_accepting(http_server *server, slab_error *err)
{
    listener *self = server->listener;
    self->stop = eventfd(0, EFD_CLOEXEC);
    self->epoll = epoll_create1(EPOLL_CLOEXEC);
    int failure = watch(self, self->socket, self) && watch(self, self->stop, NULL)
                      ? pthread_create(&self->thread, NULL, run, self)
                      : errno;
    self->running = !failure;
    return failure ? slab_fail_errno(err, failure, "starting to accept connections") : SLAB_OK;
}

void http_stop_listening(http_server *server)
{
    listener *self = server->listener;
    if (!self)
        return;
    if (self->running) {
        eventfd_write(self->stop, 1);
        pthread_join(self->thread, NULL);
    }
    const int descriptors[] = {self->socket, self->stop, self->epoll};
    for (size_t i = 0; i < sizeof descriptors / sizeof descriptors[0]; i++)
        if (descriptors[i] >= 0)
            close(descriptors[i]);
    free(self);
}
