/* ETag, If-None-Match, Range and If-Range. */
#include "http/http.h"

#include "slab/effort.h"
#include "slab/hash.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { TAG_SIZE = API_HASH_DIGITS + 3 };

/* False for a tag that must never match, since a file may yet change unnoticed. */
static bool make_tag(const http_exchange *exchange, char *tag)
{
    const api_request *request = &exchange->request;
    uint64_t hash;
    bool settled = slab_session_digest(request->session, &hash);
    hash = slab_hash(SLAB_VERSION, sizeof SLAB_VERSION, hash + (settled ? 0 : slab_now()));
    hash = api_request_hash(request, hash + exchange->gzip.on);
    api_format_hash(hash, tag + 1);
    tag[0] = tag[TAG_SIZE - 2] = '"';
    tag[TAG_SIZE - 1] = '\0';
    return settled;
}

static bool read_offset(const char **text, uint64_t *value)
{
    if (**text < '0' || **text > '9')
        return false;
    char *end;
    *value = strtoull(*text, &end, 10); /* which saturates */
    *text = end;
    return true;
}

bool http_parse_range(const char *text, uint64_t length, uint64_t *first, uint64_t *end)
{
    if (strncasecmp(text, "bytes=", strlen("bytes=")) != 0)
        return false;
    text += strlen("bytes=");
    uint64_t last = UINT64_MAX;
    bool has_first = read_offset(&text, first);
    if (*text++ != '-')
        return false;
    bool has_last = read_offset(&text, &last);
    if (*text || (has_first ? last < *first : !has_last))
        return false;
    if (!has_first)
        *first = last < length ? length - last : 0;
    *end = has_first && last < length ? last + 1 : length;
    return true;
}

static bool apply_range(http_exchange *exchange)
{
    uint64_t first, end, length = exchange->length;
    if (!http_parse_range(exchange->range, length, &first, &end))
        return true;
    if (first >= end) {
        char message[96];
        snprintf(message, sizeof message, "the range starts past the reply's %" PRIu64 " bytes",
                 length);
        http_refuse(exchange, 416, "range_not_satisfiable", message);
        api_reply_header(&exchange->reply, "Content-Range", "bytes */%" PRIu64, length);
        return false;
    }
    slab_stream_range(exchange->reply.stream, first, end - first);
    exchange->status = 206;
    exchange->length = end - first;
    api_reply_header(&exchange->reply, "Content-Range", "bytes %" PRIu64 "-%" PRIu64 "/%" PRIu64,
                     first, end - 1, length);
    return true;
}

bool http_apply_conditions(http_exchange *exchange)
{
    api_reply *reply = &exchange->reply;
    if (exchange->status != 200 || !reply->node.object || !slab_node_format(&reply->node))
        return true;
    char tag[TAG_SIZE], version[API_HASH_DIGITS + 1];
    bool reliable = make_tag(exchange, tag);
    api_format_hash(slab_node_version(&reply->node), version);
    api_reply_text_header(reply, "ETag", tag);
    api_reply_text_header(reply, "X-Version", version);

    const char *known = exchange->if_none_match;
    if (known && reliable && (strstr(known, tag) || strcmp(known, "*") == 0)) {
        exchange->status = 304;
        exchange->body = HTTP_BODILESS;
        if (exchange->gzip.on || exchange->length == SLAB_UNKNOWN_LENGTH)
            exchange->length = 0; /* the library cannot leave it out and keep the connection */
        return false;
    }
    if (!reply->stream || !slab_stream_about(reply->stream)->seekable)
        return true;
    api_reply_text_header(reply, "Accept-Ranges", "bytes");
    bool unchanged = !exchange->if_range || (reliable && strcmp(exchange->if_range, tag) == 0);
    return !exchange->range || !unchanged || apply_range(exchange);
}
