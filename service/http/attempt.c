/* Making a reply: the handler, the request's conditions, and the pieces of the body. The first
 * piece comes before the headers, so that most failures still get their proper status. */
#include "http/http.h"

#include "slab/effort.h"

enum {
    SMALLEST_SENDFILE = 64 << 10, /* below it, one send with the headers is quicker */
    SMALLEST_GZIP = 512,
    FIRST_PIECE_BYTES = 32 << 10,
};

#define FIRST_PIECE_NANOSECONDS MILLISECONDS(100)

void http_discard(http_exchange *exchange)
{
    http_piece_clear(exchange->loop->server, &exchange->current);
    http_piece_clear(exchange->loop->server, &exchange->ahead);
    http_release_document(exchange);
    api_reply_clear(&exchange->reply);
    exchange->gzip = (http_gzip_state){};
}

void http_answer_with_reply(http_exchange *exchange)
{
    exchange->status = exchange->reply.status ? exchange->reply.status : 200;
    slab_chain_move(&exchange->current.bytes, &exchange->reply.body);
    exchange->body = HTTP_WHOLE;
    exchange->length = exchange->current.bytes.length;
    exchange->phase = HTTP_READY;
}

static bool is_text(const api_reply *reply)
{
    if (reply->stream)
        return slab_stream_about(reply->stream)->text;
    return !reply->encoded && reply->body.length >= SMALLEST_GZIP && reply->media_type &&
           strstr(reply->media_type, "json");
}

/* Goes on while there is little, since a body that ends within its first piece has a length. */
static slab_status produce_first(http_exchange *exchange, slab_error *err)
{
    slab_stream *stream = exchange->reply.stream;
    const slab_chain *bytes = &exchange->current.bytes;
    uint64_t enough = slab_now() + FIRST_PIECE_NANOSECONDS;
    do
        SLAB_TRY(http_piece_produce(exchange, &exchange->current, err));
    while (!slab_stream_done(stream) && !exchange->hungry &&
           (!bytes->length || (bytes->length < FIRST_PIECE_BYTES && slab_now() < enough)));
    if (exchange->hungry && !bytes->length)
        exchange->phase = HTTP_STARVED;
    if (!slab_stream_done(stream))
        exchange->body = HTTP_STREAMED;
    return SLAB_OK;
}

/* A stream checks its files after each piece, so a reply that takes none must do that itself. */
static slab_status check_files(http_exchange *exchange, slab_error *err)
{
    return slab_session_conclude(exchange->request.session, SLAB_OK, err);
}

/* A socket holds the file's own pages, which a writer can change after the last check. */
static bool suits_sendfile(const http_exchange *exchange, const slab_extent *extent)
{
    return extent && extent->size >= SMALLEST_SENDFILE &&
           !exchange->loop->server->config->tls_cert && slab_file_is_quiet(extent->file) &&
           slab_extent_is_resident(extent);
}

static slab_status start_stream(http_exchange *exchange, slab_error *err)
{
    const slab_extent *extent = slab_stream_extent(exchange->reply.stream);
    if (exchange->head && exchange->length != SLAB_UNKNOWN_LENGTH)
        exchange->body = HTTP_BODILESS;
    else if (suits_sendfile(exchange, extent))
        exchange->body = HTTP_FILE;
    else
        return produce_first(exchange, err);
    return check_files(exchange, err);
}

static slab_status start_document(http_exchange *exchange, slab_error *err)
{
    if (exchange->gzip.on)
        SLAB_TRY(http_gzip_piece(&exchange->gzip, exchange->loop->server->bulk,
                                 &exchange->current.bytes, true, err));
    if (!http_admit_document(exchange))
        exchange->phase = HTTP_STARVED;
    return SLAB_OK;
}

static slab_status start_body(http_exchange *exchange, slab_error *err)
{
    SLAB_TRY(exchange->reply.stream ? start_stream(exchange, err) : start_document(exchange, err));
    if (exchange->body == HTTP_WHOLE)
        exchange->length = exchange->current.bytes.length;
    if (exchange->length == SLAB_UNKNOWN_LENGTH && exchange->old_protocol &&
        exchange->phase == HTTP_READY) {
        http_refuse(exchange, 426, "upgrade_required",
                    "HTTP/1.0 cannot show a failure in a reply of unknown length; use HTTP/1.1 "
                    "(in nginx: proxy_http_version 1.1)");
        api_reply_header(&exchange->reply, "Upgrade", "HTTP/1.1");
    }
    if (exchange->head && exchange->body == HTTP_STREAMED)
        exchange->body = HTTP_BODILESS;
    return SLAB_OK;
}

void http_refuse(http_exchange *exchange, unsigned status, const char *code, const char *message)
{
    http_discard(exchange);
    api_refuse(&exchange->reply, status, code, message);
    http_answer_with_reply(exchange);
}

static bool should_wait(http_exchange *exchange)
{
    if (!exchange->reply.wait || exchange->loop->server->draining)
        return false;
    exchange->wait_until = exchange->started + exchange->reply.wait;
    return slab_now() < exchange->wait_until;
}

static slab_status run(http_exchange *exchange, slab_error *err)
{
    api_reply *reply = &exchange->reply;
    SLAB_TRY(slab_session_check(exchange->request.session, err));
    if (exchange->document_size && !http_document_may_fit(exchange)) {
        exchange->phase = HTTP_STARVED;
        return SLAB_OK;
    }
    SLAB_TRY(api_handle(&exchange->request, reply, err));
    if (should_wait(exchange)) {
        exchange->phase = HTTP_WAITING;
        return SLAB_OK;
    }
    if (is_text(reply)) {
        const slab_type *type = reply->stream ? slab_stream_about(reply->stream)->type : NULL;
        exchange->gzip.on = exchange->wants_gzip;
        exchange->gzip.numeric = type && type->number;
        api_reply_text_header(reply, "Vary", "Accept-Encoding");
    }
    http_answer_with_reply(exchange);
    if (reply->stream)
        exchange->length =
            exchange->gzip.on ? SLAB_UNKNOWN_LENGTH : slab_stream_about(reply->stream)->length;
    return http_apply_conditions(exchange) ? start_body(exchange, err) : check_files(exchange, err);
}

/* Running out of time is the request's own fault only if it hardly queued. */
static slab_status run_in_time(http_exchange *exchange, slab_error *err)
{
    slab_session *session = exchange->request.session;
    uint64_t limit = SECONDS(exchange->loop->server->config->first_byte_seconds);
    uint64_t queued = exchange->tried ? slab_now() - exchange->asked : 0;
    exchange->tried = true;
    slab_session_set_start(session, exchange->asked);
    slab_session_set_deadline(session, exchange->asked + limit);
    slab_status status = run(exchange, err);
    slab_session_set_deadline(session, 0);
    if (status == SLAB_TIMEOUT && queued > limit / 4)
        return slab_fail(err, SLAB_BUSY, "the server is overloaded; try again");
    return status;
}

void http_attempt(http_exchange *exchange, uint64_t nanoseconds, bool may_wait)
{
    slab_error err;
    if (nanoseconds)
        slab_effort_begin(nanoseconds, may_wait);
    slab_status status = run_in_time(exchange, &err);
    if (nanoseconds && slab_effort_end())
        status = SLAB_DEFERRED;
    if (status != SLAB_OK || exchange->phase != HTTP_READY)
        http_discard(exchange);
    if (status == SLAB_DEFERRED) {
        exchange->phase = HTTP_DEFERRED;
    } else if (status != SLAB_OK) {
        api_fail(&exchange->request, &err, &exchange->reply);
        http_answer_with_reply(exchange);
    }
}

void http_produce_ahead(http_exchange *exchange)
{
    slab_error err;
    exchange->broken = http_piece_produce(exchange, &exchange->ahead, &err) != SLAB_OK;
    exchange->ended = exchange->broken || slab_stream_done(exchange->reply.stream);
    if (exchange->broken)
        http_piece_clear(exchange->loop->server, &exchange->ahead);
}
