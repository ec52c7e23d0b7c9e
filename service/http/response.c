/* Handing a finished reply to libmicrohttpd. */
#include "http/http.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <unistd.h>

enum {
    MOST_SPANS = 256,        /* the library keeps their list in the connection's buffer */
    COPIED_BYTES = 32 << 10, /* one buffer shares a send with the headers; a scatter list cannot */
    SMALLEST_BLOCK = 16 << 10, /* takes the smallest piece whole */
    LARGEST_BLOCK = 256 << 10,
    ONE_SENDFILE = 128 << 10,
};

static struct MHD_Response *from_chain(slab_chain *chain)
{
    if (chain->count <= 1 || chain->count > MOST_SPANS || chain->length <= COPIED_BYTES) {
        void *bytes = (void *)slab_chain_flatten(chain);
        return bytes ? MHD_create_response_from_buffer(chain->length, bytes, MHD_RESPMEM_PERSISTENT)
                     : NULL;
    }
    struct MHD_IoVec spans[MOST_SPANS];
    for (size_t i = 0; i < chain->count; i++)
        spans[i] = (struct MHD_IoVec){chain->spans[i].bytes, chain->spans[i].size};
    return chain->failed
               ? NULL
               : MHD_create_response_from_iovec(spans, (unsigned)chain->count, NULL, NULL);
}

static struct MHD_Response *from_file(http_exchange *exchange)
{
    const slab_extent *extent = slab_stream_extent(exchange->reply.stream);
    if (!http_guard_join(exchange, extent->file))
        return NULL;
    int fd = fcntl(slab_file_descriptor(extent->file), F_DUPFD_CLOEXEC, 0);
    if (fd < 0)
        return NULL;
    struct MHD_Response *response =
        MHD_create_response_from_fd_at_offset64(extent->size, fd, extent->offset);
    if (!response)
        close(fd);
    return response;
}

/* A body of unknown length passes through the connection's own buffer instead of the block. */
static struct MHD_Response *from_pieces(http_exchange *exchange)
{
    bool known = exchange->length != SLAB_UNKNOWN_LENGTH;
    size_t block = known ? exchange->current.bytes.length / 2 : 0;
    block = block < SMALLEST_BLOCK ? SMALLEST_BLOCK : block > LARGEST_BLOCK ? LARGEST_BLOCK : block;
    struct MHD_Response *response = MHD_create_response_from_callback(
        known ? exchange->length : MHD_SIZE_UNKNOWN, block, http_exchange_read, exchange, NULL);
    /* Version 0.9.75 would send a last chunk even without a body. */
    if (response && !known && exchange->body == HTTP_BODILESS)
        MHD_set_response_options(response, MHD_RF_HTTP_1_0_COMPATIBLE_STRICT, MHD_RO_END);
    return response;
}

void http_set_cork(http_exchange *exchange, bool on)
{
    if (on != exchange->corked)
        setsockopt(exchange->socket, IPPROTO_TCP, TCP_CORK, &(int){on}, sizeof(int));
    exchange->corked = on;
}

/* The library sends the headers of a scatter list or a file on their own, which costs the client a
 * wake-up. Unless the file takes several calls it leaves the cork alone, so they can be held back.
 */
static bool wants_cork(const http_exchange *exchange)
{
    if (exchange->body == HTTP_FILE)
        return exchange->length <= ONE_SENDFILE;
    return exchange->body == HTTP_WHOLE && exchange->current.bytes.count > 1 &&
           !exchange->loop->server->config->tls_cert;
}

static struct MHD_Response *make_response(http_exchange *exchange)
{
    if (exchange->body == HTTP_WHOLE)
        return from_chain(&exchange->current.bytes);
    struct MHD_Response *response = exchange->body == HTTP_FILE ? from_file(exchange) : NULL;
    if (exchange->body == HTTP_FILE && !response)
        exchange->body = HTTP_STREAMED; /* which needs no descriptor */
    return response ? response : from_pieces(exchange);
}

static void add_standard_headers(http_exchange *exchange)
{
    api_reply *reply = &exchange->reply;
    const char *media_type = reply->media_type || !reply->stream
                                 ? reply->media_type
                                 : slab_stream_about(reply->stream)->media_type;
    if (media_type)
        api_reply_text_header(reply, "Content-Type", media_type);
    if (exchange->gzip.on)
        api_reply_text_header(reply, "Content-Encoding", "gzip");
    api_reply_text_header(reply, "X-Content-Type-Options", "nosniff");
    if (exchange->status == 503)
        api_reply_text_header(reply, "Retry-After", "1");
    if (exchange->loop->server->draining)
        api_reply_text_header(reply, "Connection", "close");
    if (reply->stream)
        api_add_late_headers(reply);
    http_add_cors_headers(exchange);
}

/* What is configured is for successes, and is never shared among clients that need a token. */
static bool add_cache_control(const http_exchange *exchange, struct MHD_Response *response)
{
    const http_config *config = exchange->loop->server->config;
    bool configured = config->cache_control && exchange->status < 400 && exchange->reply.node.file;
    slab_chain value = {};
    slab_chain_text(&value, config->token_file ? "private, " : "");
    const char *policy = configured ? config->cache_control : "no-cache";
    slab_chain_write(&value, policy, strlen(policy) + 1);
    const char *text = (const char *)slab_chain_flatten(&value);
    bool added = text && MHD_add_response_header(response, "Cache-Control", text) == MHD_YES;
    slab_chain_clear(&value);
    return added;
}

static bool add_headers(http_exchange *exchange, struct MHD_Response *response)
{
    add_standard_headers(exchange);
    slab_chain *headers = &exchange->reply.headers;
    const char *name = (const char *)slab_chain_flatten(headers);
    if (!name)
        return false;
    bool has_policy = false;
    for (const char *end = name + headers->length, *value; name < end;
         name = value + strlen(value) + 1) {
        value = name + strlen(name) + 1;
        has_policy |= strcmp(name, "Cache-Control") == 0;
        /* The library refuses an empty value. Clients trim the space. */
        if (MHD_add_response_header(response, name, *value ? value : " ") != MHD_YES)
            return false;
    }
    return has_policy || add_cache_control(exchange, response);
}

enum MHD_Result http_send(http_exchange *exchange)
{
    struct MHD_Response *response = make_response(exchange);
    if (!response)
        return MHD_NO;
    bool complete = add_headers(exchange, response);
    if (exchange->body == HTTP_WHOLE || exchange->body == HTTP_FILE)
        exchange->sent = exchange->head ? 0 : exchange->length;
    if (exchange->body == HTTP_STREAMED || exchange->current.charged || exchange->document_counted)
        http_holders_join(exchange);
    http_set_cork(exchange, wants_cork(exchange));
    exchange->phase = HTTP_SENDING;
    enum MHD_Result result =
        complete ? MHD_queue_response(exchange->connection, exchange->status, response) : MHD_NO;
    MHD_destroy_response(response);
    return result;
}
