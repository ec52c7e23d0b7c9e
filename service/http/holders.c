/* Slow clients must not keep the others from memory. While any request waits for some, replies give
 * back the bands that they have borrowed, so that all take turns. What cannot be made again is
 * taken back by cutting the transfer, but only from a client that has stopped reading. */
#include "http/http.h"

#include "slab/effort.h"

#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>

#define RELIEF_INTERVAL MILLISECONDS(100)
#define TURN SECONDS(1)

enum { STALL_MILLISECONDS = 10000 };

void http_holders_join(http_exchange *exchange)
{
    exchange->holding = true;
    exchange->turn_began = slab_now();
    TAILQ_INSERT_TAIL(&exchange->loop->holders, exchange, among_holders);
}

void http_holders_leave(http_exchange *exchange)
{
    if (exchange->holding)
        TAILQ_REMOVE(&exchange->loop->holders, exchange, among_holders);
    exchange->holding = false;
}

static bool is_stalled(int socket)
{
    struct tcp_info about;
    socklen_t size = sizeof about;
    int unsent;
    return getsockopt(socket, IPPROTO_TCP, TCP_INFO, &about, &size) == 0 &&
           about.tcpi_last_data_sent > STALL_MILLISECONDS &&
           ioctl(socket, SIOCOUTQNSD, &unsent) == 0 && unsent > 0;
}

static void relieve(http_exchange *holder, uint64_t now)
{
    http_server *server = holder->loop->server;
    slab_stream *stream = holder->reply.stream;
    if (stream && now > holder->turn_began + TURN && slab_stream_shed(stream)) {
        holder->awaits_turn = true;
        http_piece_detach(server, &holder->current);
        http_piece_detach(server, &holder->ahead);
    }
    bool in_the_way = (stream && slab_stream_hoards(stream)) || http_holds_scarce_memory(holder);
    if (in_the_way && is_stalled(holder->socket))
        shutdown(holder->socket, SHUT_RDWR);
}

void http_holders_tick(http_loop *loop, uint64_t now)
{
    if (!loop->server->starved || now < loop->next_relief)
        return;
    loop->next_relief = now + RELIEF_INTERVAL;
    for (http_exchange *holder = TAILQ_FIRST(&loop->holders); holder;
         holder = TAILQ_NEXT(holder, among_holders))
        if (!holder->working)
            relieve(holder, now);
}
