/* Taking a request target apart. */
#include "api/api.h"

#include "slab/hash.h"

#include <stdlib.h>

enum { MOST_PARAMETERS = 2048 };

static int hex_value(char digit)
{
    if (digit >= '0' && digit <= '9')
        return digit - '0';
    digit |= 'a' - 'A';
    return digit >= 'a' && digit <= 'f' ? digit - 'a' + 10 : -1;
}

/* Percent-decodes in place. */
static slab_status decode(char *text, bool is_path, slab_error *err)
{
    char *to = text + strcspn(text, "%+");
    for (const char *from = to; *from; from++, to++) {
        if (*from != '%') {
            *to = (char)(*from == '+' && !is_path ? ' ' : *from);
            continue;
        }
        int high = hex_value(from[1]), low = high < 0 ? -1 : hex_value(from[2]);
        if (low < 0)
            return slab_fail(err, SLAB_INVALID,
                             "a %% must be followed by two hex digits; write a %% itself as %%25");
        *to = (char)(high << 4 | low);
        from += 2;
        if (*to == '\0')
            return slab_fail(err, SLAB_INVALID, "%%00 cannot be part of a name or parameter");
        if (*to == '/' && is_path)
            return slab_fail(
                err, SLAB_NOT_FOUND,
                "no name holds a slash; write the slashes between names as /, not %%2F");
    }
    *to = '\0';
    return SLAB_OK;
}

static slab_status parse_parameters(char *query, api_parameter *parameters, size_t *count,
                                    slab_error *err)
{
    while (query) {
        char *value = strsep(&query, "&");
        if (!*value)
            continue;
        char *name = strsep(&value, "=");
        SLAB_TRY(decode(name, false, err));
        if (value)
            SLAB_TRY(decode(value, false, err));
        if (strcmp(name, "_") != 0)
            parameters[(*count)++] = (api_parameter){name, value ? value : ""};
    }
    return SLAB_OK;
}

/* What follows the prefix, if that ends at the end of a segment; else NULL. */
static char *after_prefix(char *path, const char *prefix)
{
    size_t length = strlen(prefix);
    bool matches = strncmp(path, prefix, length) == 0 && (!path[length] || path[length] == '/');
    return matches ? path + length + strspn(path + length, "/") : NULL;
}

static slab_status find_route(char *path, api_request *out, slab_error *err)
{
    size_t length = strlen(path);
    out->trailing_slash = length && path[length - 1] == '/';
    while (length && path[length - 1] == '/')
        path[--length] = '\0';
    char *routed = after_prefix(path, out->base_path);
    for (const api_route *const *route = api_routes; routed && *route; route++) {
        const char *rest = after_prefix(routed, (*route)->name);
        if (rest) {
            out->route = *route;
            out->path = rest;
            return SLAB_OK;
        }
    }
    return slab_fail(err, SLAB_NOT_FOUND, "there is no such route; data is under %s/datasets/",
                     out->base_path);
}

/* A proxy may send the scheme and host too. */
static const char *without_origin(const char *target)
{
    const char *host = *target == '/' ? NULL : strstr(target, "://");
    return host ? host + 3 + strcspn(host + 3, "/?") : target;
}

slab_status api_request_parse(const char *target, const char *base_path, api_request *out,
                              slab_error *err)
{
    *out = (api_request){.base_path = base_path, .path = ""};
    target = without_origin(target);
    size_t size = strlen(target) + 1, most = 1;
    for (const char *at = target; (at = strchr(at, '&')); at++)
        most++;
    if (most > MOST_PARAMETERS)
        return slab_fail(err, SLAB_LIMIT, "over the limit of %d parameters", MOST_PARAMETERS);
    api_parameter *parameters = malloc(most * sizeof *parameters + size);
    if (!parameters)
        return slab_no_memory(err);
    out->parameters = out->storage = parameters;
    char *query = memcpy(parameters + most, target, size), *path = strsep(&query, "?");
    SLAB_TRY(decode(path, true, err));
    SLAB_TRY(find_route(path, out, err));
    return parse_parameters(query, parameters, &out->parameter_count, err);
}

void api_request_clear(api_request *request)
{
    free(request->storage);
    *request = (api_request){};
}

static uint64_t hash_text(const char *text, uint64_t seed)
{
    return slab_hash(text, strlen(text), seed);
}

uint64_t api_request_hash(const api_request *request, uint64_t seed)
{
    uint64_t hash = hash_text(request->route->name, seed + request->trailing_slash * 2);
    hash = hash_text(request->path, hash_text(request->base_path, hash));
    for (size_t i = 0; i < request->parameter_count; i++)
        hash =
            hash_text(request->parameters[i].value, hash_text(request->parameters[i].name, hash));
    return hash;
}

const char *api_parameter_value(const api_request *request, const char *name)
{
    for (size_t i = 0; i < request->parameter_count; i++)
        if (strcmp(request->parameters[i].name, name) == 0)
            return request->parameters[i].value;
    return NULL;
}
