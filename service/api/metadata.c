#include "api/metadata.h"

#include "slab/effort.h"
#include "slab/json.h"

#include <stdckdint.h>

enum { NANOSECONDS_PER_VALUE_BYTE = 4 };

void api_write_href(const api_document *document, const api_trail *trail)
{
    if (trail->parent) {
        api_write_href(document, trail->parent);
    } else {
        api_write_path(document->out, document->request->base_path);
        slab_chain_text(document->out, "/datasets");
    }
    if (*trail->name)
        slab_chain_text(document->out, "/");
    api_write_path(document->out, trail->name);
}

void api_write_identity(const api_document *document, const api_trail *trail, const char *kind,
                        const char *format)
{
    slab_chain *out = document->out;
    slab_chain_text(out, "{\"name\":");
    slab_json_string(out, trail->parent ? trail->name : basename(trail->name));
    slab_chain_text(out, ",\"kind\":\"");
    slab_chain_text(out, kind);
    slab_chain_text(out, "\",\"href\":\"");
    api_write_href(document, trail);
    if (format) {
        slab_chain_text(out, "\",\"format\":\"");
        slab_chain_text(out, format);
    }
    slab_chain_text(out, "\"");
}

static void write_dims(slab_chain *out, const char *key, const uint64_t *dims,
                       const slab_shape *shape)
{
    slab_chain_text(out, key);
    if (dims && !shape->null)
        slab_json_dims(out, dims, shape->rank);
    else
        slab_chain_text(out, "null");
}

void api_write_shape_and_dtype(slab_chain *out, const slab_object *dataset)
{
    write_dims(out, ",\"shape\":", dataset->shape.dims, &dataset->shape);
    slab_chain_text(out, ",\"dtype\":");
    slab_json_dtype(out, dataset->type);
}

static void write_axis(const api_document *document, const slab_node *dataset,
                       const slab_dimension *axis)
{
    slab_chain *out = document->out;
    if (!axis->name) {
        slab_chain_text(out, "null");
        return;
    }
    slab_chain_text(out, "{\"name\":");
    slab_json_string(out, axis->name);
    slab_chain_text(out, axis->path ? ",\"href\":\"" : ",\"href\":null}");
    if (axis->path) {
        api_trail file = {.name = slab_node_file_path(dataset)};
        api_write_href(document,
                       &(api_trail){.parent = &file, .name = axis->path + strspn(axis->path, "/")});
        slab_chain_text(out, "\"}");
    }
}

static slab_status write_axes(const api_document *document, const slab_node *dataset)
{
    const slab_dimensions *dimensions;
    SLAB_TRY(slab_node_dimensions(dataset, &dimensions, document->err));
    slab_chain_text(document->out, ",\"dims\":[");
    for (unsigned i = 0; i < dataset->object->shape.rank; i++) {
        slab_chain_text(document->out, i ? "," : "");
        write_axis(document, dataset, &dimensions->axes[i]);
    }
    slab_chain_text(document->out, "]");
    slab_release(dimensions);
    return SLAB_OK;
}

static void write_storage(slab_chain *out, const slab_object *dataset)
{
    slab_chain_text(out, ",\"layout\":");
    slab_json_string(out, dataset->layout);
    write_dims(out, ",\"chunks\":", dataset->chunks, &dataset->shape);
    slab_chain_text(out, ",\"filters\":[");
    for (size_t i = 0; i < dataset->filter_count; i++) {
        slab_chain_text(out, i ? ",{\"id\":" : "{\"id\":");
        slab_json_uint(out, dataset->filters[i].id);
        slab_chain_text(out, ",\"name\":");
        slab_json_string(out, dataset->filters[i].name);
        slab_chain_text(out, "}");
    }
    slab_chain_text(out, "],\"fill\":");
    if (dataset->fill)
        slab_json_values(out, dataset->type, NULL, dataset->fill, SLAB_JSON_PLAIN);
    else
        slab_chain_text(out, "null");

    uint64_t bytes, count = slab_shape_count(&dataset->shape);
    slab_chain_text(out, ",\"bytes\":");
    if (!dataset->type->size || count == UINT64_MAX || ckd_mul(&bytes, count, dataset->type->size))
        slab_chain_text(out, "null");
    else
        slab_json_uint(out, bytes);
}

static slab_status write_typed(const api_document *document, const slab_node *node)
{
    slab_chain *out = document->out;
    const slab_object *object = node->object;
    if (object->kind == SLAB_DATASET) {
        api_write_shape_and_dtype(out, object);
        write_dims(out, ",\"maxshape\":", object->maxshape ? object->maxshape : object->shape.dims,
                   &object->shape);
        SLAB_TRY(write_axes(document, node));
        write_storage(out, object);
    } else {
        slab_chain_text(out, ",\"dtype\":");
        slab_json_dtype(out, object->type);
    }
    slab_chain_text(out, ",\"type\":");
    slab_json_type(out, object->type);
    return SLAB_OK;
}

static slab_status write_attribute_values(const api_document *document,
                                          const slab_attributes *attributes)
{
    slab_chain *out = document->out;
    SLAB_TRY(
        slab_effort_expect(attributes->ref.weight * NANOSECONDS_PER_VALUE_BYTE, document->err));
    bool first = true, faultless = true;
    slab_chain_text(out, ",\"attributes\":{");
    for (size_t i = 0; i < attributes->count; i++) {
        const slab_attribute *attribute = &attributes->items[i];
        if (attribute->error)
            continue;
        slab_shape shape = slab_attribute_shape(attribute);
        slab_json_key(out, attribute->name, &first);
        slab_json_values(out, attribute->type, &shape, attribute->bytes, SLAB_JSON_PLAIN);
    }
    for (size_t i = 0; i < attributes->count; i++) {
        if (!attributes->items[i].error)
            continue;
        slab_chain_text(out, faultless ? "},\"attribute_errors\":{" : "");
        slab_json_key(out, attributes->items[i].name, &faultless);
        slab_json_string(out, attributes->items[i].error);
    }
    slab_chain_text(out, "}");
    return SLAB_OK;
}

static slab_status write_attributes(const api_document *document, const slab_node *node)
{
    const slab_attributes *attributes;
    SLAB_TRY(slab_node_attributes(node, &attributes, document->err));
    slab_status status = write_attribute_values(document, attributes);
    slab_release(attributes);
    return status;
}

slab_status api_write_metadata(const api_request *request, const slab_node *node,
                               const api_paging *paging, slab_chain *out, slab_error *err)
{
    const slab_object *object = node->object;
    api_document document = {request, out, err};
    api_trail trail = {.name = request->path, .node = node};
    api_write_identity(&document, &trail, slab_kind_name(object->kind),
                       slab_node_is_root(node) ? slab_node_format(node) : NULL);
    if (object->notice) {
        slab_chain_text(out, ",\"notice\":");
        slab_json_string(out, object->notice);
    }
    if (object->type)
        SLAB_TRY(write_typed(&document, node));
    if (object->kind != SLAB_DIRECTORY)
        SLAB_TRY(write_attributes(&document, node));
    if (!object->type)
        SLAB_TRY(api_write_children(&document, &trail, paging));
    slab_chain_text(out, "}\n");
    return SLAB_OK;
}
