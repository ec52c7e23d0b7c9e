/* /datasets: metadata, or with any data parameter, data. */
#include "api/metadata.h"
#include "api/routes.h"
#include "slab/json.h"

#include <stddef.h>
#include <stdlib.h>

enum {
    LONGEST_WAIT_SECONDS = 300,
    LONGEST_HEADER = 12 << 10, /* clients refuse much more */
};

/* The parameters that are one text in slab_query, under the same name. */
#define QUERY_PARAMETERS(X)                                                                        \
    X(rows), X(format), X(select), X(key), X(part), X(fields), X(missing), X(join), X(dtype),      \
        X(decode), X(int64), X(escape), X(colormap), X(range), X(scale), X(flip), X(reduce),       \
        X(bins), X(to), X(every)
#define NAME(field) #field
#define OFFSET(field) offsetof(slab_query, field)

static const char *const names[] = {
    QUERY_PARAMETERS(NAME), "where", "wait", "version", "limit", "depth", "after", NULL};
static const size_t offsets[] = {QUERY_PARAMETERS(OFFSET)};

typedef struct {
    slab_query query;
    api_paging paging;
    const char *wait, *version;
    bool wants_data;
} parameters;

/* Where the value of a parameter that comes once belongs. */
static const char **slot_for(parameters *all, const char *name)
{
    for (size_t i = 0; i < sizeof offsets / sizeof offsets[0]; i++) {
        if (strcmp(name, names[i]) == 0) {
            all->wants_data = true;
            return (const char **)((char *)&all->query + offsets[i]);
        }
    }
    if (strcmp(name, "wait") == 0) {
        all->wants_data = true;
        return &all->wait;
    }
    return strcmp(name, "version") == 0 ? &all->version
           : strcmp(name, "limit") == 0 ? &all->paging.limit
           : strcmp(name, "depth") == 0 ? &all->paging.depth
                                        : &all->paging.after;
}

static slab_status gather(const api_request *request, parameters *all, slab_error *err)
{
    size_t tests = 0;
    for (size_t i = 0; i < request->parameter_count; i++) {
        const api_parameter *given = &request->parameters[i];
        if (strcmp(given->name, "where") == 0) {
            if (tests == SLAB_MAX_TESTS - 1)
                return slab_fail(err, SLAB_LIMIT, "over the limit of %zu where tests", tests);
            all->query.where[tests++] = given->value;
            all->wants_data = true;
            continue;
        }
        const char **slot = slot_for(all, given->name);
        if (*slot)
            return slab_fail(err, SLAB_INVALID, "%s is given twice; give it once", given->name);
        *slot = given->value;
    }
    if (all->wants_data && (all->paging.limit || all->paging.depth || all->paging.after))
        return slab_fail(err, SLAB_INVALID,
                         "limit, depth and after page metadata; page data with rows=a:b");
    return SLAB_OK;
}

static slab_status check_version(const slab_node *node, const char *wanted, slab_error *err)
{
    char version[API_HASH_DIGITS + 1];
    api_format_hash(slab_node_version(node), version);
    if (strcmp(wanted, version) == 0)
        return SLAB_OK;
    return slab_fail(err, SLAB_STALE, "the file is now at version %s, not %.32s; start again",
                     version, wanted);
}

static void write_dtype_header(api_reply *reply, const slab_type *type)
{
    slab_chain text = {};
    slab_json_dtype(&text, type);
    const uint8_t *bytes = slab_chain_flatten(&text);
    reply->headers.failed |= !bytes;
    if (bytes && text.length <= LONGEST_HEADER) {
        size_t quote = bytes[0] == '"';
        slab_chain_write(api_header_begin(reply, "X-Dtype"), bytes + quote,
                         text.length - 2 * quote);
        api_header_end(reply);
    }
    slab_chain_clear(&text);
}

static void write_numbers_header(api_reply *reply, const char *name, const uint64_t *numbers,
                                 size_t count, const char *separator)
{
    slab_chain *out = api_header_begin(reply, name);
    for (size_t i = 0; i < count; i++) {
        slab_chain_text(out, i ? separator : "");
        slab_json_uint(out, numbers[i]);
    }
    api_header_end(reply);
}

static void write_data_headers(api_reply *reply, const slab_stream_info *info)
{
    const slab_shape *whole = &reply->node.object->shape;
    if (info->type && !info->filtered && !info->shape.null)
        write_numbers_header(reply, "X-Shape", info->shape.dims, info->shape.rank, ",");
    if (info->type)
        write_dtype_header(reply, info->type);
    if (whole->rank)
        write_numbers_header(reply, "X-Total-Rows", whole->dims, 1, "");
    if (info->has_rows)
        write_numbers_header(reply, "X-Rows", (uint64_t[]){info->first_row, info->end_row}, 2, ":");
}

static slab_status plan_wait(const parameters *all, api_reply *reply, slab_error *err)
{
    char *end;
    double seconds = strtod(all->wait, &end);
    if (end == all->wait || *end || !(seconds >= 0 && seconds <= LONGEST_WAIT_SECONDS))
        return slab_fail(err, SLAB_INVALID, "wait=%.32s must be seconds, up to the limit of %d",
                         all->wait, LONGEST_WAIT_SECONDS);
    const slab_stream_info *info = slab_stream_about(reply->stream);
    if (!info->has_rows || all->query.part)
        return slab_fail(err, SLAB_INVALID, "wait needs a plain range of rows, such as rows=100:");
    if (info->first_row == reply->node.object->shape.dims[0])
        reply->wait = (uint64_t)(seconds * 1e9);
    return SLAB_OK;
}

static slab_status plan_data(const parameters *all, api_reply *reply, slab_error *err)
{
    slab_node dataset;
    SLAB_TRY(slab_node_dataset(&reply->node, &dataset, err));
    slab_node_release(&reply->node);
    reply->node = dataset;
    SLAB_TRY(slab_stream_open(&dataset, &all->query, &reply->stream, err));
    write_data_headers(reply, slab_stream_about(reply->stream));
    return all->wait ? plan_wait(all, reply, err) : SLAB_OK;
}

static slab_status handle(const api_request *request, api_reply *reply, slab_error *err)
{
    parameters all = {};
    SLAB_TRY(gather(request, &all, err));
    SLAB_TRY(slab_lookup(request->session, request->path, &reply->node, err));
    if (all.version)
        SLAB_TRY(check_version(&reply->node, all.version, err));
    if (all.wants_data)
        return plan_data(&all, reply, err);
    reply->media_type = "application/json";
    return api_write_metadata(request, &reply->node, &all.paging, &reply->body, err);
}

const api_route api_datasets_route = {.name = "datasets", .parameters = names, .handle = handle};
