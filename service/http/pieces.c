/* The memory of replies on their way out. Pieces are large while there is plenty, shrink as slow
 * clients hold more of it, and at last wait. A small reply never waits. */
#include "http/http.h"

enum {
    PLENTY = 40 << 20,
    MOST_BYTES = 64 << 20,
    SHARE = 6, /* of what is left of plenty */
    SMALLEST_PIECE = 32 << 10,
    SMALL_REPLY = 16 << 10, /* of elements, before encoding */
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
}

static bool is_small(const slab_stream_info *info)
{
    if (info->length != SLAB_UNKNOWN_LENGTH)
        return info->length <= SMALL_REPLY;
    return info->type && info->type->size && !info->filtered &&
           slab_shape_count(&info->shape) <= SMALL_REPLY / info->type->size;
}

/* 0 if there is none to give. */
static size_t allowance(const http_server *server)
{
    uint64_t used = server->piece_bytes, share = used < PLENTY ? (PLENTY - used) / SHARE : 0;
    if (share > SMALLEST_PIECE)
        return share < SLAB_PIECE_BYTES ? share : SLAB_PIECE_BYTES;
    return used < MOST_BYTES ? SMALLEST_PIECE : 0;
}

static slab_status append_next(http_exchange *exchange, size_t size, slab_chain *into,
                               slab_error *err)
{
    slab_stream *stream = exchange->reply.stream;
    slab_chain next = {0};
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
    size_t size = allowance(server);
    exchange->hungry = !size;
    if (!size)
        return SLAB_OK;
    charge(server, piece, size);
    slab_status status = append_next(exchange, size, &piece->bytes, err);
    charge(server, piece, 0);
    return status;
}
