/* /attr, /data and /stats: the endpoints that give values. */
#include "api/h5grove/h5grove.h"
#include "slab/effort.h"
#include "slab/json.h"
#include "slab/parameter.h"

#include <strings.h>

#define NANOSECONDS_PER_BYTE 4

static slab_status write_attribute(slab_chain *out, const slab_attribute *attribute, bool *first,
                                   slab_error *err)
{
    SLAB_TRY(slab_effort_expect(attribute->size * NANOSECONDS_PER_BYTE, err));
    slab_shape shape = slab_attribute_shape(attribute);
    slab_json_key(out, attribute->name, first);
    slab_json_values(out, attribute->type, &shape, attribute->bytes, SLAB_JSON_H5GROVE);
    return SLAB_OK;
}

static slab_status write_every_attribute(const slab_attributes *attributes, slab_chain *out,
                                         slab_error *err)
{
    bool first = true;
    for (size_t i = 0; i < attributes->count; i++)
        if (!attributes->items[i].error)
            SLAB_TRY(write_attribute(out, &attributes->items[i], &first, err));
    return SLAB_OK;
}

/* Whether this parameter is an `attr_keys` that no earlier one repeats. */
static bool is_new_key(const api_parameter *parameters, size_t index)
{
    if (strcmp(parameters[index].name, "attr_keys") != 0)
        return false;
    for (size_t i = 0; i < index; i++)
        if (strcmp(parameters[i].name, "attr_keys") == 0 &&
            strcmp(parameters[i].value, parameters[index].value) == 0)
            return false;
    return true;
}

static slab_status write_named_attributes(const h5grove_call *call,
                                          const slab_attributes *attributes, slab_chain *out,
                                          slab_error *err)
{
    bool first = true;
    for (size_t i = 0; i < call->request->parameter_count; i++) {
        if (!is_new_key(call->request->parameters, i))
            continue;
        const char *name = call->request->parameters[i].value;
        const slab_attribute *attribute = slab_attributes_find(attributes, name);
        if (!attribute)
            return slab_fail(err, SLAB_NOT_FOUND, "%s has no attribute %s", call->path, name);
        if (attribute->error)
            return slab_fail(err, SLAB_CORRUPT, "attribute %s: %s", name, attribute->error);
        SLAB_TRY(write_attribute(out, attribute, &first, err));
    }
    return SLAB_OK;
}

slab_status h5grove_attr(const h5grove_call *call, api_reply *reply, slab_error *err)
{
    if (call->entity.link)
        return slab_fail(err, SLAB_NOT_FOUND, "Cannot resolve the link at %s", call->path);
    const slab_attributes *attributes;
    SLAB_TRY(slab_node_attributes(&call->entity.node, &attributes, err));
    slab_chain_text(&reply->body, "{");
    slab_status status = api_parameter_value(call->request, "attr_keys")
                             ? write_named_attributes(call, attributes, &reply->body, err)
                             : write_every_attribute(attributes, &reply->body, err);
    slab_chain_text(&reply->body, "}");
    slab_release(attributes);
    return status;
}

static slab_status open_stream(const h5grove_call *call, slab_query *query, api_reply *reply,
                               slab_error *err)
{
    SLAB_TRY(h5grove_expect(call, SLAB_DATASET, "dataset", err));
    query->h5grove = true;
    query->select = api_parameter_value(call->request, "selection");
    return slab_stream_open(&call->entity.node, query, &reply->stream, err);
}

/* The spellings of "no" that h5grove's web frameworks accept between them. */
static bool is_true(const char *text)
{
    static const char *const noes[] = {"false", "0", "no", "off", "f", "n"};
    for (size_t i = 0; text && i < sizeof noes / sizeof *noes; i++)
        if (strcasecmp(text, noes[i]) == 0)
            return false;
    return text != NULL;
}

slab_status h5grove_data(const h5grove_call *call, api_reply *reply, slab_error *err)
{
    enum { FIRST_DOWNLOAD = 2 };
    static const char *const formats[] = {"json", "bin",  [FIRST_DOWNLOAD] = "npy",
                                          "csv",  "tiff", NULL};
    static const char *const dtypes[] = {"origin", "safe", NULL};
    const api_request *request = call->request;
    unsigned format = 0, dtype = 0;
    SLAB_TRY(
        slab_parse_choice("format", api_parameter_value(request, "format"), formats, &format, err));
    SLAB_TRY(
        slab_parse_choice("dtype", api_parameter_value(request, "dtype"), dtypes, &dtype, err));

    slab_query query = {.format = formats[format],
                        .dtype = dtypes[dtype],
                        .flatten = is_true(api_parameter_value(request, "flatten"))};
    SLAB_TRY(open_stream(call, &query, reply, err));
    if (format >= FIRST_DOWNLOAD)
        api_reply_header(reply, "Content-Disposition", "attachment; filename=\"data.%s\"",
                         formats[format]);
    return SLAB_OK;
}

slab_status h5grove_stats(const h5grove_call *call, api_reply *reply, slab_error *err)
{
    return open_stream(call, &(slab_query){.reduce = "stats"}, reply, err);
}
