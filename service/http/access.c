/* Who is answered: the method, the Host check, CORS and tokens. */
#include "http/http.h"

#include "api/routes.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>

#define METHODS "GET, HEAD, OPTIONS"

typedef struct {
    http_exchange *exchange;
    const char *host, *authorization, *accept_encoding;
} request_headers;

static enum MHD_Result note_header(void *context, enum MHD_ValueKind, const char *name,
                                   const char *value)
{
    request_headers *all = context;
    http_exchange *exchange = all->exchange;
    const struct {
        const char *name, **value;
    } wanted[] = {
        {"host", &all->host},
        {"accept-encoding", &all->accept_encoding},
        {"authorization", &all->authorization},
        {"origin", &exchange->origin},
        {"if-none-match", &exchange->if_none_match},
        {"if-range", &exchange->if_range},
        {"range", &exchange->range},
    };
    for (size_t i = 0; i < sizeof wanted / sizeof wanted[0]; i++)
        if (strcasecmp(name, wanted[i].name) == 0)
            *wanted[i].value = value;
    return MHD_YES;
}

bool http_method_is_allowed(const char *method)
{
    return strcmp(method, "GET") == 0 || strcmp(method, "HEAD") == 0 ||
           strcmp(method, "OPTIONS") == 0;
}

static bool is_listed(const char *const *list, const char *name)
{
    for (; list && *list; list++)
        if (strcasecmp(*list, name) == 0 || strcmp(*list, "*") == 0)
            return true;
    return false;
}

static bool is_loopback_name(const char *name, size_t length)
{
    static const char suffix[] = ".localhost";
    struct in_addr address;
    if (inet_pton(AF_INET, name, &address) == 1)
        return ntohl(address.s_addr) >> 24 == 127;
    return strcasecmp(name, suffix + 1) == 0 || strcmp(name, "[::1]") == 0 ||
           (length >= sizeof suffix && strcasecmp(name + length - strlen(suffix), suffix) == 0);
}

/* A page that points its own name at 127.0.0.1 must not read the data. */
static bool host_is_allowed(const http_server *server, const char *host)
{
    const char *const *allowed = server->config->allowed_hosts;
    if (!host || (!server->loopback && !(allowed && *allowed)))
        return true;
    char name[256];
    size_t length = *host == '[' ? strcspn(host, "]") + 1 : strcspn(host, ":");
    length = strnlen(host, length);
    length -= length && host[length - 1] == '.';
    if (length >= sizeof name)
        return false;
    *(char *)mempcpy(name, host, length) = '\0';
    return is_loopback_name(name, length) || is_listed(allowed, name);
}

static bool origin_is_allowed(const http_exchange *exchange)
{
    return exchange->origin &&
           is_listed(exchange->loop->server->config->cors_origins, exchange->origin);
}

void http_add_cors_headers(http_exchange *exchange)
{
    const char *const *origins = exchange->loop->server->config->cors_origins;
    api_reply *reply = &exchange->reply;
    if (origins && *origins)
        api_reply_text_header(reply, "Vary", "Origin");
    if (!origin_is_allowed(exchange))
        return;
    api_reply_text_header(reply, "Access-Control-Allow-Origin",
                          is_listed(origins, "*") ? "*" : exchange->origin);
    api_reply_text_header(reply, "Access-Control-Expose-Headers",
                          "X-Shape, X-Dtype, X-Total-Rows, X-Rows, X-Version, X-Range, ETag, "
                          "Content-Range, Accept-Ranges, Content-Disposition, Retry-After");
}

static void answer_options(http_exchange *exchange)
{
    api_reply *reply = &exchange->reply;
    reply->status = 204;
    api_reply_text_header(reply, "Allow", METHODS);
    if (!origin_is_allowed(exchange))
        return;
    api_reply_text_header(reply, "Access-Control-Allow-Methods", METHODS);
    api_reply_text_header(reply, "Access-Control-Allow-Headers",
                          "Authorization, Range, If-Range, If-None-Match, Cache-Control, Pragma, "
                          "Content-Type");
    api_reply_text_header(reply, "Access-Control-Max-Age", "7200");
}

static bool accepts_gzip(const char *accepted)
{
    const char *gzip = accepted ? strcasestr(accepted, "gzip") : NULL;
    const char *after = gzip ? gzip + strcspn(gzip, ",=") : NULL;
    return gzip && (*after != '=' || strtod(after + 1, NULL) > 0);
}

static bool passes_guards(http_exchange *exchange, const request_headers *headers)
{
    const http_server *server = exchange->loop->server;
    api_reply *reply = &exchange->reply;
    if (exchange->request.route == &api_health_route)
        return true;
    if (!host_is_allowed(server, headers->host)) {
        api_refuse(reply, 403, "forbidden",
                   "this server does not answer to that Host name; --allow-host adds one");
        return false;
    }
    bool preflight = strcmp(exchange->method, "OPTIONS") == 0 && origin_is_allowed(exchange);
    if (!server->tokens || preflight || ops_tokens_accept(server->tokens, headers->authorization))
        return true;
    api_refuse(reply, 401, "unauthorized",
               "a token is needed: send Authorization: Bearer TOKEN, or give it as the password");
    api_reply_text_header(reply, "WWW-Authenticate", "Basic realm=\"slabd\", charset=\"UTF-8\"");
    api_reply_text_header(reply, "WWW-Authenticate", "Bearer realm=\"slabd\"");
    return false;
}

bool http_admit(http_exchange *exchange)
{
    const http_config *config = exchange->loop->server->config;
    request_headers headers = {.exchange = exchange};
    MHD_get_connection_values(exchange->connection, MHD_HEADER_KIND, note_header, &headers);
    slab_error err;
    slab_status parsed =
        api_request_parse(exchange->target, config->base_path, &exchange->request, &err);
    exchange->request.accepts_gzip = accepts_gzip(headers.accept_encoding);
    exchange->wants_gzip = exchange->request.accepts_gzip &&
                           (config->gzip == HTTP_GZIP_ALWAYS ||
                            (config->gzip == HTTP_GZIP_AUTO && !http_is_loopback(exchange->peer)));
    if (!passes_guards(exchange, &headers))
        return false;
    if (!http_method_is_allowed(exchange->method)) {
        api_refuse(&exchange->reply, 405, "method_not_allowed", "slabd only reads: use " METHODS);
        api_reply_text_header(&exchange->reply, "Allow", METHODS);
    } else if (strcmp(exchange->method, "OPTIONS") == 0) {
        answer_options(exchange);
    } else if (parsed != SLAB_OK) {
        api_fail(&exchange->request, &err, &exchange->reply);
    }
    return !exchange->reply.status;
}
