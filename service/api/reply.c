/* Running a handler, and the parts of a reply that all routes share. */
#include "api/api.h"

#include "slab/json.h"
#include "slab/parameter.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static const struct {
    unsigned status;
    const char *code;
} failures[] = {
    [SLAB_OK] = {200, "ok"},
    [SLAB_NOT_FOUND] = {404, "not_found"},
    [SLAB_INVALID] = {400, "bad_request"},
    [SLAB_LIMIT] = {400, "over_limit"},
    [SLAB_FORBIDDEN] = {403, "forbidden"},
    [SLAB_UNACCEPTABLE] = {406, "not_acceptable"},
    [SLAB_CORRUPT] = {422, "damaged_file"},
    [SLAB_MISSING_SOURCE] = {424, "missing_source"},
    [SLAB_UNSUPPORTED] = {501, "unsupported"},
    [SLAB_STALE] = {412, "version_changed"},
    [SLAB_BUSY] = {503, "unavailable"},
    [SLAB_IO] = {500, "io_error"},
    [SLAB_NO_MEMORY] = {503, "unavailable"},
    [SLAB_TIMEOUT] = {400, "over_limit"},
    [SLAB_CANCELLED] = {503, "unavailable"},
    [SLAB_DEFERRED] = {503, "unavailable"},
    [SLAB_OVERSIZE] = {400, "over_limit"},
};

unsigned api_http_status(slab_status status)
{
    return failures[status].status;
}

static slab_status check_parameters(const api_request *request, slab_error *err)
{
    const char *const *known = request->route->parameters;
    for (size_t i = 0; known && i < request->parameter_count; i++) {
        const char *name = request->parameters[i].name;
        const char *const *match = known;
        while (*match && strcmp(*match, name) != 0)
            match++;
        if (!*known)
            return slab_fail(err, SLAB_INVALID,
                             "unknown parameter \"%.64s\"; this route takes none", name);
        if (!*match)
            return slab_fail(err, SLAB_INVALID, "unknown parameter \"%.64s\"; did you mean \"%s\"?",
                             name, slab_nearest(name, known));
    }
    return SLAB_OK;
}

slab_status api_handle(const api_request *request, api_reply *reply, slab_error *err)
{
    SLAB_TRY(check_parameters(request, err));
    slab_status status = request->route->handle(request, reply, err);
    if (status == SLAB_OK && (reply->body.failed || reply->headers.failed))
        return slab_no_memory(err);
    if (status == SLAB_OK && reply->stream)
        return SLAB_OK; /* which checks its files after each piece */
    return slab_session_conclude(request->session, status, err);
}

void api_refuse(api_reply *reply, unsigned status, const char *code, const char *message)
{
    api_reply_clear(reply);
    reply->status = status;
    reply->media_type = "application/json";
    slab_chain_printf(&reply->body, "{\"error\":\"%s\",\"message\":", code);
    slab_json_string(&reply->body, message);
    slab_chain_text(&reply->body, "}\n");
}

void api_fail(const api_request *request, const slab_error *err, api_reply *reply)
{
    if (request->route && request->route->fail) {
        api_reply_clear(reply);
        request->route->fail(request, err, reply);
        return;
    }
    slab_error located = *err;
    slab_error_prefix(&located, "%s", request->path ? request->path : "");
    api_refuse(reply, failures[err->kind].status, failures[err->kind].code, located.message);
}

slab_chain *api_header_begin(api_reply *reply, const char *name)
{
    slab_chain_write(&reply->headers, name, strlen(name) + 1);
    return &reply->headers;
}

void api_header_end(api_reply *reply)
{
    slab_chain_write(&reply->headers, "", 1);
}

void api_reply_text_header(api_reply *reply, const char *name, const char *value)
{
    slab_chain_write(api_header_begin(reply, name), value, strlen(value) + 1);
}

void api_reply_header(api_reply *reply, const char *name, const char *format, ...)
{
    char value[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(value, sizeof value, format, arguments);
    va_end(arguments);
    api_reply_text_header(reply, name, value);
}

void api_add_late_headers(api_reply *reply)
{
    const slab_stream_info *info = slab_stream_about(reply->stream);
    if (!info->has_range)
        return;
    slab_chain *out = api_header_begin(reply, "X-Range");
    slab_json_double(out, info->low);
    slab_chain_text(out, ":");
    slab_json_double(out, info->high);
    api_header_end(reply);
}

void api_reply_clear(api_reply *reply)
{
    slab_chain_clear(&reply->headers);
    slab_chain_clear(&reply->body);
    slab_stream_close(reply->stream);
    slab_node_release(&reply->node);
    free(reply->allocated);
    *reply = (api_reply){};
}

static bool is_plain(unsigned char byte)
{
    return (unsigned)((byte | 0x20) - 'a') < 26 || (byte >= '-' && byte <= '9') || byte == '_' ||
           byte == '~';
}

void api_write_path(slab_chain *out, const char *path)
{
    uint8_t *start = slab_chain_reserve(out, 3 * strlen(path)), *to = start;
    if (!start)
        return;
    for (const unsigned char *at = (const unsigned char *)path; *at; at++) {
        if (is_plain(*at)) {
            *to++ = *at;
            continue;
        }
        *to++ = '%';
        *to++ = "0123456789ABCDEF"[*at >> 4];
        *to++ = "0123456789ABCDEF"[*at & 15];
    }
    slab_chain_commit(out, (size_t)(to - start));
}

void api_format_hash(uint64_t hash, char *out)
{
    for (int i = API_HASH_DIGITS - 1; i >= 0; i--, hash >>= 4)
        out[i] = "0123456789abcdef"[hash & 15];
    out[API_HASH_DIGITS] = '\0';
}
