/* slabd health: a probe for images that have no curl. */
#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/settings.h"

#include <errno.h>
#include <gnutls/gnutls.h>
#include <netdb.h>
#include <signal.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 5 };

static const char healthy[] = "HTTP/1.1 200";

typedef struct {
    char request[1024];
    char reply[sizeof healthy]; /* its first bytes */
} exchange;

static int try_address(const struct addrinfo *address)
{
    struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
    int fd = socket(address->ai_family, SOCK_STREAM, 0);
    if (fd < 0)
        return -1;
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    if (connect(fd, address->ai_addr, address->ai_addrlen) == 0)
        return fd;
    close(fd);
    return -1;
}

/* Connecting to a wildcard address reaches this machine. */
static slab_status connect_to(const char *listen, int *fd, slab_error *err)
{
    const char *colon = strrchr(listen, ':');
    int bracket = *listen == '[';
    char host[NI_MAXHOST];
    snprintf(host, sizeof host, "%.*s", (int)(colon - listen) - 2 * bracket, listen + bracket);
    struct addrinfo *addresses = NULL, hints = {.ai_socktype = SOCK_STREAM};
    int failure = getaddrinfo(host, colon + 1, &hints, &addresses);
    if (failure)
        return slab_fail(err, SLAB_IO, "%s", gai_strerror(failure));
    for (const struct addrinfo *address = addresses; address && *fd < 0; address = address->ai_next)
        *fd = try_address(address);
    freeaddrinfo(addresses);
    return *fd < 0 ? slab_fail(err, SLAB_IO, "%s", strerror(errno)) : SLAB_OK;
}

static void talk_plainly(int fd, exchange *talk)
{
    if (send(fd, talk->request, strlen(talk->request), 0) > 0)
        recv(fd, talk->reply, sizeof talk->reply - 1, MSG_WAITALL);
}

/* The certificate is not checked: it is for the public name, and nothing secret is sent. */
static void talk_over_tls(int fd, exchange *talk)
{
    gnutls_certificate_credentials_t credentials;
    gnutls_session_t session;
    if (gnutls_certificate_allocate_credentials(&credentials) < 0)
        return;
    if (gnutls_init(&session, GNUTLS_CLIENT | GNUTLS_NO_TICKETS) >= 0) {
        gnutls_set_default_priority(session);
        gnutls_credentials_set(session, GNUTLS_CRD_CERTIFICATE, credentials);
        gnutls_transport_set_int(session, fd);
        if (gnutls_handshake(session) >= 0 &&
            gnutls_record_send(session, talk->request, strlen(talk->request)) > 0)
            gnutls_record_recv(session, talk->reply, sizeof talk->reply - 1);
        gnutls_deinit(session);
    }
    gnutls_certificate_free_credentials(credentials);
}

static int probe(const http_config *http)
{
    exchange talk = {};
    snprintf(talk.request, sizeof talk.request,
             "GET %s/healthz HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n",
             http->base_path);
    int fd = -1;
    slab_error err;
    if (connect_to(http->listen, &fd, &err) != SLAB_OK)
        return cli_failure("%s: %s", http->listen, err.message);
    signal(SIGPIPE, SIG_IGN);
    (http->tls_cert ? talk_over_tls : talk_plainly)(fd, &talk);
    close(fd);
    if (strcmp(talk.reply, healthy) != 0)
        return cli_failure("%s%s/healthz: %s", http->listen, http->base_path,
                           *talk.reply ? talk.reply : "no answer");
    puts("ok");
    return CLI_SUCCESS;
}

int cli_health(int argc, char **argv)
{
    cli_settings settings;
    int status = cli_settings_read(argc, argv, NULL, &settings);
    if (status == CLI_SUCCESS)
        status = settings.operand_count
                     ? cli_usage_error("health takes no operand; --listen names the address")
                     : probe(&settings.http);
    cli_settings_clear(&settings);
    return status;
}
