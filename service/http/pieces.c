/* The memory of replies on their way out. Pieces are large while there is plenty, and shrink as
 * slow clients hold more of it. The smallest are made only when the socket asks, and move at once
 * into the connection's own buffer, so any number of stalled clients leaves the rest of the budget
 * to those that read. Only large elements can use it up; then large replies wait.
 *
 * A *document*, such as a listing, is made whole, and so has a budget of its own. */
#include "http/http.h"

enum {
    PLENTY = 40 << 20,  /* what any clients may hold */
    CROWDED = 50 << 20, /* and with them, clients that have proven to read */
    MOST_BYTES = 56 << 20,
    SHARE = 6, /* of what is left */
    SMALLEST_PIECE = 16 << 10,
    /* For a reply that needs several anyway: these stay in the processor's cache. */
    STREAMED_PIECE = 2 << 20,
    SMALL_REPLY = 16 << 10, /* of elements, before encoding */
    SMALL_DOCUMENT = 32 << 10,
    HUGE_DOCUMENT = 1 << 20, /* these get half the budget */
    DOCUMENT_BYTES = 32 << 20,
};

/* Counts the piece as what it holds now, and `extra` more. */
static void charge(http_server *server, http_piece *piece, uint64_t extra)
{
    uint64_t bytes = piece->bytes.length + extra;
    if (bytes != piece->charged)
        server->piece_bytes += bytes - piece->charged;
    piece->charged = bytes;
}

void http_piece_clear(http_server *server, http_piece *piece)
{
    slab_chain_clear(&piece->bytes);
    charge(server, piece, 0);
    piece->taken = 0;
}

size_t http_piece_take(http_server *server, http_piece *piece, void *to, size_t size)
{
    size_t count = slab_chain_read(&piece->bytes, to, size);
    piece->taken += count;
    if (piece->taken == piece->bytes.length)
        http_piece_clear(server, piece);
    return count;
}

void http_piece_detach(http_server *server, http_piece *piece)
{
    size_t size = piece->bytes.length - piece->taken;
    slab_chain copy = {};
    if (!size || !slab_chain_reserve(&copy, size))
        return;
    slab_chain_commit(&copy, http_piece_take(server, piece, copy.tail, size));
    slab_chain_move(&piece->bytes, &copy);
    charge(server, piece, 0);
}

static bool document_fits(uint64_t size, uint64_t used)
{
    return used < (size > HUGE_DOCUMENT ? DOCUMENT_BYTES / 2 : DOCUMENT_BYTES);
}

bool http_admit_document(http_exchange *exchange)
{
    uint64_t size = exchange->current.bytes.length;
    if (size <= SMALL_DOCUMENT)
        return true;
    exchange->document_size = size;
    exchange->document_counted = true;
    return document_fits(size, atomic_fetch_add(&exchange->loop->server->document_bytes, size));
}

void http_release_document(http_exchange *exchange)
{
    if (exchange->document_counted)
        exchange->loop->server->document_bytes -= exchange->document_size;
    exchange->document_counted = false;
}

bool http_document_may_fit(const http_exchange *exchange)
{
    return document_fits(exchange->document_size, exchange->loop->server->document_bytes);
}

bool http_holds_scarce_memory(const http_exchange *exchange)
{
    if (exchange->document_counted)
        return !http_document_may_fit(exchange);
    return exchange->current.charged && exchange->loop->server->piece_bytes >= MOST_BYTES;
}

static bool is_small(const slab_stream_info *info)
{
    if (info->length != SLAB_UNKNOWN_LENGTH)
        return info->length <= SMALL_REPLY;
    return info->type && info->type->size && !info->filtered &&
           slab_shape_count(&info->shape) <= SMALL_REPLY / info->type->size;
}

/* 0 if there is none to give. */
static size_t allowance(const http_exchange *exchange)
{
    uint64_t used = exchange->loop->server->piece_bytes, most = exchange->proven ? CROWDED : PLENTY;
    uint64_t share = used < most ? (most - used) / SHARE : 0;
    share = share < SLAB_PIECE_BYTES ? share : SLAB_PIECE_BYTES;
    bool several = exchange->length != SLAB_UNKNOWN_LENGTH && exchange->length > share;
    if (share > 2 * SMALLEST_PIECE)
        return several && share > STREAMED_PIECE ? STREAMED_PIECE : share;
    return used < MOST_BYTES ? SMALLEST_PIECE : 0;
}

bool http_may_work_ahead(const http_exchange *exchange)
{
    return !exchange->hungry && allowance(exchange) > SMALLEST_PIECE;
}

static slab_status append_next(http_exchange *exchange, size_t size, slab_chain *into,
                               slab_error *err)
{
    slab_stream *stream = exchange->reply.stream;
    slab_chain next = {};
    slab_status status = slab_stream_next(stream, size, &next, err);
    exchange->hungry = slab_stream_starved(stream) && !next.length;
    if (status == SLAB_OK && exchange->gzip.on)
        status = http_gzip_piece(&exchange->gzip, exchange->loop->server->bulk, &next,
                                 slab_stream_done(stream), err);
    slab_chain_move(into, &next);
    return status == SLAB_OK ? slab_chain_status(into, err) : status;
}

slab_status http_piece_produce(http_exchange *exchange, http_piece *piece, slab_error *err)
{
    http_server *server = exchange->loop->server;
    if (is_small(slab_stream_about(exchange->reply.stream)))
        return append_next(exchange, SLAB_PIECE_BYTES, &piece->bytes, err);
    size_t size = allowance(exchange);
    exchange->hungry = !size;
    if (!size)
        return SLAB_OK;
    charge(server, piece, size);
    slab_status status = append_next(exchange, size, &piece->bytes, err);
    charge(server, piece, 0);
    return status;
}
