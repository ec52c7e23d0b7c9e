/* A load client for loopback that reads in large pieces.
 *
 *     load PORT CONNECTIONS SECONDS plain|tls|gzip < TARGETS
 *
 * Each connection keeps one request in flight. They take the targets, one a line, in turn and
 * start no request after SECONDS; each makes at least one. Any status but 200 is a failure.
 * Prints the replies, the bytes of their bodies and the seconds until the last one ended. */
#include <arpa/inet.h>
#include <err.h>
#include <gnutls/gnutls.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <time.h>

enum { BUFFER = 1 << 20, MOST_CONNECTIONS = 256, MOST_TARGETS = 1 << 16, PATIENCE_MS = 120000 };

/* What the next line of a reply is. */
typedef enum { STATUS, HEADER, CHUNK_SIZE, CHUNK_END, TRAILER, DONE } stage;

typedef struct {
    int socket;
    gnutls_session_t tls; /* or NULL */
    stage stage;
    bool chunked;
    size_t announced, to_skip; /* of the body */
    size_t line_size;
    char line[64]; /* only its start matters */
} connection;

static char *requests[MOST_TARGETS];
static size_t request_count, sent, body_bytes;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void read_targets(const char *headers)
{
    char *line = NULL;
    size_t capacity = 0;
    while (request_count < MOST_TARGETS && getline(&line, &capacity, stdin) > 0)
        if (asprintf(&requests[request_count++], "GET %.*s HTTP/1.1\r\nHost: localhost\r\n%s\r\n",
                     (int)strcspn(line, "\n"), line, headers) < 0)
            err(1, "asprintf");
    free(line);
    if (request_count == 0)
        errx(2, "no targets");
}

/* The certificate is the benchmark's own, and is not checked. */
static void start_tls(connection *link)
{
    static gnutls_certificate_credentials_t credentials;
    if ((!credentials && gnutls_certificate_allocate_credentials(&credentials)) ||
        gnutls_init(&link->tls, GNUTLS_CLIENT) || gnutls_set_default_priority(link->tls) ||
        gnutls_credentials_set(link->tls, GNUTLS_CRD_CERTIFICATE, credentials))
        errx(1, "cannot set up TLS");
    gnutls_transport_set_int(link->tls, link->socket);
    int code = gnutls_handshake(link->tls);
    if (code)
        errx(1, "handshake: %s", gnutls_strerror(code));
}

static void open_connection(connection *link, uint16_t port, int poller)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = link};
    link->socket = socket(AF_INET, SOCK_STREAM, 0);
    if (link->socket < 0 || connect(link->socket, (struct sockaddr *)&address, sizeof address) ||
        setsockopt(link->socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) ||
        epoll_ctl(poller, EPOLL_CTL_ADD, link->socket, &event))
        err(1, "connect");
}

static void send_request(connection *link)
{
    const char *request = requests[sent++ % request_count];
    size_t size = strlen(request);
    *link = (connection){.socket = link->socket, .tls = link->tls};
    ssize_t written = link->tls ? gnutls_record_send(link->tls, request, size)
                                : send(link->socket, request, size, 0);
    if (written != (ssize_t)size)
        errx(1, "cannot send %s", request);
}

static void take_header(connection *link, const char *line)
{
    if (strncasecmp(line, "content-length:", 15) == 0) {
        link->announced = strtoull(line + 15, NULL, 10);
    } else if (strncasecmp(line, "transfer-encoding:", 18) == 0) {
        link->chunked = true;
    } else if (line[0] == '\r') {
        link->stage = link->chunked ? CHUNK_SIZE : DONE;
        link->to_skip = link->announced;
    }
}

static void take_line(connection *link, const char *line)
{
    switch (link->stage) {
    case STATUS:
        if (strncmp(line, "HTTP/1.1 200", 12) != 0)
            errx(1, "the server answered %s", line);
        link->stage = HEADER;
        break;
    case HEADER:
        take_header(link, line);
        break;
    case CHUNK_SIZE:
        link->to_skip = strtoull(line, NULL, 16);
        link->stage = link->to_skip ? CHUNK_END : TRAILER;
        break;
    case CHUNK_END:
        link->stage = CHUNK_SIZE;
        break;
    case TRAILER:
        link->stage = DONE;
        break;
    case DONE:
        errx(1, "a reply is longer than it says");
    }
}

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Takes what belongs to the body or to one line, and returns how much that is. */
static size_t take(connection *link, const char *bytes, size_t size)
{
    if (link->to_skip) {
        size = least(size, link->to_skip);
        link->to_skip -= size;
        body_bytes += size;
        return size;
    }
    const char *end = memchr(bytes, '\n', size);
    size = end ? (size_t)(end + 1 - bytes) : size;
    size_t kept = least(size, sizeof link->line - 1 - link->line_size);
    memcpy(link->line + link->line_size, bytes, kept);
    link->line_size += kept;
    if (end) {
        link->line[link->line_size] = '\0';
        link->line_size = 0;
        take_line(link, link->line);
    }
    return size;
}

/* Returns whether the reply is complete. */
static bool receive(connection *link)
{
    static char buffer[BUFFER];
    ssize_t size = link->tls ? gnutls_record_recv(link->tls, buffer, BUFFER)
                             : recv(link->socket, buffer, BUFFER, 0);
    if (link->tls && size == GNUTLS_E_AGAIN) /* a session ticket */
        return false;
    if (size <= 0)
        errx(1, "the server broke off");
    for (size_t done = 0; done < (size_t)size;)
        done += take(link, buffer + done, (size_t)size - done);
    return link->stage == DONE && link->to_skip == 0;
}

static void keep_asking(int poller, size_t busy, double deadline)
{
    while (busy) {
        struct epoll_event events[MOST_CONNECTIONS];
        int count = epoll_wait(poller, events, MOST_CONNECTIONS, PATIENCE_MS);
        if (count <= 0)
            errx(1, "the server does not answer");
        bool in_time = now() < deadline;
        for (int i = 0; i < count; i++) {
            connection *link = events[i].data.ptr;
            if (!receive(link))
                continue;
            if (in_time) {
                send_request(link);
            } else {
                epoll_ctl(poller, EPOLL_CTL_DEL, link->socket, NULL);
                busy--;
            }
        }
    }
}

int main(int count, char **arguments)
{
    static connection links[MOST_CONNECTIONS];
    size_t wanted = count == 5 ? strtoul(arguments[2], NULL, 10) : 0;
    if (wanted == 0 || wanted > MOST_CONNECTIONS)
        errx(2, "usage: load PORT CONNECTIONS SECONDS plain|tls|gzip < TARGETS");
    read_targets(strcmp(arguments[4], "gzip") == 0 ? "Accept-Encoding: gzip\r\n" : "");
    int poller = epoll_create1(0);
    for (size_t i = 0; i < wanted; i++) {
        open_connection(&links[i], (uint16_t)strtoul(arguments[1], NULL, 10), poller);
        if (strcmp(arguments[4], "tls") == 0)
            start_tls(&links[i]);
    }
    double start = now();
    for (size_t i = 0; i < wanted; i++)
        send_request(&links[i]);
    keep_asking(poller, wanted, start + strtod(arguments[3], NULL));
    printf("%zu %zu %.9f\n", sent, body_bytes, now() - start);
    return 0;
}
