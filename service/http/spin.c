/* While a TLS handshake waits for the client, libmicrohttpd takes it for ready and asks to be run
 * again at once. A loop that obeyed would spin. So it watches what its connections send, and after
 * some turns with nothing sent and nothing new, it waits all the same. */
#include "http/http.h"

#include <gnutls/gnutls.h>

enum { PATIENCE = 16 }; /* turns: enough to read a request and begin its reply */

static thread_local unsigned fruitless_turns;

void http_spin_reset(void)
{
    fruitless_turns = 0;
}

bool http_spin_detected(void)
{
    fruitless_turns += fruitless_turns < PATIENCE;
    return fruitless_turns == PATIENCE;
}

static ssize_t push(gnutls_transport_ptr_t socket, const giovec_t *spans, int count)
{
    struct msghdr message = {.msg_iov = (struct iovec *)spans, .msg_iovlen = (size_t)count};
    ssize_t sent = sendmsg((int)(intptr_t)socket, &message, MSG_NOSIGNAL);
    if (sent > 0)
        http_spin_reset();
    return sent;
}

void http_spin_watch(struct MHD_Connection *connection)
{
    const union MHD_ConnectionInfo *info =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_GNUTLS_SESSION);
    gnutls_transport_set_vec_push_function(info->tls_session, push);
}
