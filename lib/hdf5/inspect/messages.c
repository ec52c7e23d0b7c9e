/* Header messages, decoded as far as the reader has a use for them. */
#include "hdf5/inspect/inspection.h"

#include "hdf5/attribute.h"
#include "hdf5/dense.h"
#include "hdf5/group.h"
#include "hdf5/storage/dataset.h"

typedef struct {
    slab_inspection *inspection;
    const slab_file *file;
    h5_message message; /* with sharing resolved */
    json_t *fields;
    slab_arena scratch;
} decoder;

static void put_number(decoder *d, const char *key, uint64_t value)
{
    h5_put_number(d->inspection, d->fields, key, value);
}

static void put_text(decoder *d, const char *key, const char *text)
{
    h5_put_text(d->inspection, d->fields, key, text);
}

static void put_shape(decoder *d, const char *key, const slab_shape *shape, const uint64_t *dims)
{
    if (shape->null)
        put_text(d, key, NULL);
    else
        h5_put_numbers(d->inspection, d->fields, key, dims, shape->rank);
}

static void put_type(decoder *d, const slab_type *type)
{
    put_text(d, "class", slab_class_name(type->kind));
    put_number(d, "element_size", type->stored.size);
}

static slab_status decode_dataspace(decoder *d, slab_error *err)
{
    h5_dataspace dataspace;
    SLAB_TRY(h5_dataspace_parse(d->file, d->message.body, &dataspace, err));
    put_shape(d, "shape", &dataspace.shape, dataspace.shape.dims);
    put_shape(d, "maxshape", &dataspace.shape, dataspace.maxshape);
    return SLAB_OK;
}

static slab_status decode_datatype(decoder *d, slab_error *err)
{
    h5_datatype datatype;
    SLAB_TRY(h5_datatype_parse(&d->message.body, h5_superblock_of(d->file)->offset_size,
                               &d->scratch, &datatype, err));
    put_type(d, datatype.type);
    return SLAB_OK;
}

static slab_status decode_layout(decoder *d, slab_error *err)
{
    h5_layout layout;
    SLAB_TRY(h5_layout_parse(d->file, d->message.body, &d->scratch, &layout, err));
    put_number(d, "version", slab_cursor_uint(&d->message.body, 1));
    put_text(d, "layout", h5_layout_name(layout.kind));
    if (layout.kind == H5_CHUNKED)
        h5_put_numbers(d->inspection, d->fields, "chunks", layout.chunks, layout.rank);
    if (layout.kind == H5_CONTIGUOUS || layout.kind == H5_VIRTUAL)
        put_number(d, "address", layout.address);
    if (layout.kind == H5_CONTIGUOUS || layout.kind == H5_COMPACT)
        put_number(d, "size", layout.size);
    return SLAB_OK;
}

static slab_status decode_pipeline(decoder *d, slab_error *err)
{
    h5_pipeline pipeline;
    SLAB_TRY(h5_pipeline_parse(&d->message.body, &d->scratch, &pipeline, err));
    json_t *filters = h5_put_array(d->inspection, d->fields, "filters");
    for (size_t i = 0; i < pipeline.count; i++) {
        json_t *filter = h5_append_object(d->inspection, filters);
        h5_put_number(d->inspection, filter, "id", pipeline.filters[i].id);
        h5_put_text(d->inspection, filter, "name", pipeline.filters[i].name);
    }
    return SLAB_OK;
}

static slab_status decode_link(decoder *d, slab_error *err)
{
    slab_link link;
    SLAB_TRY(h5_link_parse(d->file, d->message.body, &d->scratch, &link, err));
    h5_put_link(d->inspection, d->fields, &link);
    return SLAB_OK;
}

static slab_status decode_attribute(decoder *d, slab_error *err)
{
    h5_attribute_parts parts;
    h5_attribute attribute;
    SLAB_TRY(h5_attribute_split(d->message.body, &parts, err));
    put_text(d, "name", parts.name);
    SLAB_TRY(h5_attribute_parse(d->file, &parts, &d->scratch, &attribute, err));
    put_type(d, attribute.datatype.type);
    put_shape(d, "shape", &attribute.shape, attribute.shape.dims);
    return SLAB_OK;
}

static slab_status decode_dense(decoder *d, slab_error *err)
{
    h5_dense dense;
    SLAB_TRY(h5_dense_parse(d->file, &d->message, &dense, err));
    put_number(d, "heap", dense.heap);
    put_number(d, "name_index", dense.name_index);
    put_number(d, "order_index", dense.order_index);
    return SLAB_OK;
}

static slab_status decode_symbol_table(decoder *d, slab_error *err)
{
    h5_symbol_table table;
    SLAB_TRY(h5_symbol_table_parse(d->file, d->message.body, &table, err));
    put_number(d, "btree", table.tree.root);
    put_number(d, "heap", table.heap);
    return SLAB_OK;
}

static slab_status decode_continuation(decoder *d, slab_error *err)
{
    put_number(d, "address", h5_address(d->file, &d->message.body));
    put_number(d, "size", h5_length(d->file, &d->message.body));
    return slab_cursor_status(&d->message.body, "continuation message", err);
}

static slab_status decode_comment(decoder *d, slab_error *err)
{
    put_text(d, "text", slab_cursor_string(&d->message.body));
    return slab_cursor_status(&d->message.body, "comment message", err);
}

static slab_status decode(decoder *d, const h5_message *message, slab_error *err)
{
    static slab_status (*const decoders[H5_MESSAGE_TYPES])(decoder *, slab_error *) = {
        [H5_DATASPACE_MESSAGE] = decode_dataspace,
        [H5_LINK_INFO_MESSAGE] = decode_dense,
        [H5_DATATYPE_MESSAGE] = decode_datatype,
        [H5_LINK_MESSAGE] = decode_link,
        [H5_LAYOUT_MESSAGE] = decode_layout,
        [H5_PIPELINE_MESSAGE] = decode_pipeline,
        [H5_ATTRIBUTE_MESSAGE] = decode_attribute,
        [H5_COMMENT_MESSAGE] = decode_comment,
        [H5_CONTINUATION_MESSAGE] = decode_continuation,
        [H5_SYMBOL_TABLE_MESSAGE] = decode_symbol_table,
        [H5_ATTRIBUTE_INFO_MESSAGE] = decode_dense,
    };
    if (message->type >= H5_MESSAGE_TYPES || !decoders[message->type])
        return SLAB_OK;
    SLAB_TRY(h5_message_body(d->file, message, &d->scratch, &d->message.body, err));
    return decoders[message->type](d, err);
}

/* A message that cannot be decoded carries its error, and spoils nothing else. */
slab_status h5_describe_message(slab_inspection *inspection, const h5_message *message,
                                json_t *into, slab_error *err)
{
    h5_put_number(inspection, into, "type", message->type);
    h5_put_text(inspection, into, "name", h5_message_name(message->type));
    h5_put_number(inspection, into, "address", message->body.origin);
    h5_put_number(inspection, into, "size", message->body.size);
    h5_put_number(inspection, into, "flags", message->flags);

    decoder d = {inspection, inspection->node.file, *message, json_object(), {}};
    if (message->flags & H5_MESSAGE_SHARED)
        h5_put(inspection, d.fields, "shared", json_true());
    slab_status status = decode(&d, message, err);
    slab_arena_clear(&d.scratch);
    h5_put(inspection, into, "fields", d.fields);
    if (status != SLAB_OK)
        h5_put_text(inspection, into, "error", err->message);
    return h5_tolerate(status);
}
