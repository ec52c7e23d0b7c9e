/*   version, flags, name size:2, datatype size:2, dataspace size:2, [character set, in version 3],
 *   name, datatype, dataspace, data
 *
 * Version 1 has no flags, and pads the name, datatype and dataspace to eight bytes each. */
#include "hdf5/attribute.h"

#include "hdf5/dense.h"
#include "hdf5/value/reference.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { SHARED_DATATYPE = 0x01, SHARED_DATASPACE = 0x02 };
enum { KNOWN_TYPES = 16 };

static slab_cursor take_part(slab_cursor *c, unsigned version, uint64_t size)
{
    slab_cursor part = slab_cursor_child(c, size);
    if (version == 1)
        slab_cursor_take(c, -size % 8);
    return part;
}

slab_status h5_attribute_split(slab_cursor body, h5_attribute_parts *out, slab_error *err)
{
    *out = (h5_attribute_parts){.datatype.type = H5_DATATYPE_MESSAGE,
                                .dataspace.type = H5_DATASPACE_MESSAGE};
    unsigned version;
    SLAB_TRY(h5_version(&body, "attribute message", 1, 3, &version, err));
    uint64_t flags = slab_cursor_uint(&body, 1);
    uint64_t name_size = slab_cursor_uint(&body, 2);
    uint64_t datatype_size = slab_cursor_uint(&body, 2);
    uint64_t dataspace_size = slab_cursor_uint(&body, 2);
    if (version == 3)
        slab_cursor_take(&body, 1);
    if (version > 1) {
        out->datatype.flags = flags & SHARED_DATATYPE ? H5_MESSAGE_SHARED : 0;
        out->dataspace.flags = flags & SHARED_DATASPACE ? H5_MESSAGE_SHARED : 0;
    }
    slab_cursor name = take_part(&body, version, name_size);
    out->name = slab_cursor_string(&name);
    SLAB_TRY(slab_cursor_status(&name, "attribute name", err));
    out->datatype.body = take_part(&body, version, datatype_size);
    out->dataspace.body = take_part(&body, version, dataspace_size);
    out->data = slab_cursor_child(&body, slab_cursor_left(&body));
    return slab_cursor_status(&body, "attribute message", err);
}

static slab_status parse_type(const slab_file *file, const h5_message *message, slab_arena *arena,
                              h5_datatype *out, slab_error *err)
{
    slab_cursor body;
    SLAB_TRY(h5_message_body(file, message, arena, &body, err));
    return h5_datatype_parse(&body, h5_superblock_of(file)->offset_size, arena, out, err);
}

/* Completes an attribute that has its datatype. */
static slab_status parse_elements(const slab_file *file, const h5_attribute_parts *parts,
                                  slab_arena *arena, h5_attribute *out, slab_error *err)
{
    slab_cursor body;
    h5_dataspace dataspace;
    SLAB_TRY(h5_message_body(file, &parts->dataspace, arena, &body, err));
    SLAB_TRY(h5_dataspace_parse(file, body, &dataspace, err));
    out->shape = dataspace.shape;
    out->count = slab_shape_count(&out->shape);

    slab_cursor data = parts->data;
    out->data = slab_cursor_child(
        &data, slab_saturated_product(out->count, out->datatype.type->stored.size));
    return slab_cursor_status(&data, "attribute value", err);
}

slab_status h5_attribute_parse(const slab_file *file, const h5_attribute_parts *parts,
                               slab_arena *arena, h5_attribute *out, slab_error *err)
{
    SLAB_TRY(parse_type(file, &parts->datatype, arena, &out->datatype, err));
    return parse_elements(file, parts, arena, out, err);
}

static slab_status split_message(const slab_file *file, const h5_message *message,
                                 slab_arena *scratch, h5_attribute_parts *out, slab_error *err)
{
    slab_cursor body;
    out->name = NULL;
    SLAB_TRY(h5_message_body(file, message, scratch, &body, err));
    return h5_attribute_split(body, out, err);
}

typedef struct {
    const slab_file *file;
    const char *name;
    slab_arena *arena;
    h5_attribute *found;
} search;

static slab_status match(void *context, const h5_message *message, slab_arena *scratch,
                         slab_error *err)
{
    const search *wanted = context;
    h5_attribute_parts parts;
    slab_status status = split_message(wanted->file, message, scratch, &parts, err);
    if (!parts.name || strcmp(parts.name, wanted->name) != 0 || wanted->found->count)
        return h5_tolerate(status);
    SLAB_TRY(status);
    SLAB_TRY(h5_attribute_parse(wanted->file, &parts, wanted->arena, wanted->found, err));
    slab_cursor *data = &wanted->found->data;
    data->bytes = slab_arena_copy(wanted->arena, data->bytes, data->size);
    return data->bytes ? SLAB_OK : slab_no_memory(err);
}

slab_status h5_attribute_find(slab_session *session, const slab_file *file, const h5_header *header,
                              const char *name, slab_arena *arena, h5_attribute *out,
                              slab_error *err)
{
    *out = (h5_attribute){};
    search wanted = {file, name, arena, out};
    h5_message_walk walk = {session, file, H5_ATTRIBUTE_MESSAGE, name, match, &wanted};
    return h5_messages_walk(header, &walk, err);
}

typedef struct {
    h5_message message; /* a copy */
    h5_datatype datatype;
} known_type;

typedef struct {
    slab_session *session;
    slab_file *file;
    slab_arena *arena; /* of the result */
    slab_attribute *items;
    size_t count, capacity;
    bool foreign;
    known_type types[KNOWN_TYPES]; /* the latest that were parsed */
    size_t types_parsed;
} collector;

static bool same_message(const h5_message *a, const h5_message *b)
{
    return a->flags == b->flags && a->body.size == b->body.size &&
           memcmp(a->body.bytes, b->body.bytes, a->body.size) == 0;
}

/* A parsed type is several times the size of a small attribute, so those of one type share it. */
static slab_status find_type(collector *all, const h5_message *message, h5_datatype *out,
                             slab_error *err)
{
    for (size_t i = 0; i < slab_min(all->types_parsed, KNOWN_TYPES); i++) {
        if (same_message(&all->types[i].message, message)) {
            *out = all->types[i].datatype;
            return SLAB_OK;
        }
    }
    SLAB_TRY(parse_type(all->file, message, all->arena, out, err));
    known_type *known = &all->types[all->types_parsed++ % KNOWN_TYPES];
    *known = (known_type){*message, *out};
    known->message.body.bytes =
        slab_arena_copy(all->arena, message->body.bytes, message->body.size);
    return known->message.body.bytes ? SLAB_OK : slab_no_memory(err);
}

static slab_status too_large(const collector *all, uint64_t offset, slab_error *err)
{
    return slab_fail(err, SLAB_LIMIT,
                     "offset %" PRIu64 ": the object's attributes exceed the limit of %" PRIu64
                     " bytes",
                     offset, h5_allowance(all->file));
}

static slab_status convert(collector *all, const h5_attribute *stored, slab_attribute *item,
                           slab_error *err)
{
    slab_chain chain = {};
    slab_status status = SLAB_OK;
    if (stored->count)
        status = h5_convert(all->session, all->file, &stored->datatype, stored->data.bytes,
                            stored->count, h5_allowance(all->file), &chain, err);
    if (status == SLAB_OK) {
        uint8_t *bytes = slab_arena_alloc(all->arena, chain.length + 1, 1);
        item->bytes = bytes;
        item->size = bytes ? slab_chain_read(&chain, bytes, chain.length) : 0;
        status = bytes ? slab_chain_status(&chain, err) : slab_no_memory(err);
    }
    slab_chain_clear(&chain);
    return status == SLAB_OVERSIZE ? too_large(all, stored->data.origin, err) : status;
}

static slab_status read_value(collector *all, const h5_attribute_parts *parts, slab_attribute *item,
                              slab_error *err)
{
    h5_attribute stored;
    SLAB_TRY(find_type(all, &parts->datatype, &stored.datatype, err));
    SLAB_TRY(parse_elements(all->file, parts, all->arena, &stored, err));
    item->dims =
        slab_arena_copy(all->arena, stored.shape.dims, stored.shape.rank * sizeof(uint64_t));
    if (!item->dims)
        return slab_no_memory(err);
    item->type = stored.datatype.type;
    all->foreign |= h5_type_may_name_files(item->type);
    item->rank = stored.shape.rank;
    item->null = stored.shape.null;
    return convert(all, &stored, item, err);
}

static slab_status collect(void *context, const h5_message *message, slab_arena *scratch,
                           slab_error *err)
{
    collector *all = context;
    if (all->arena->total > 2 * h5_allowance(all->file))
        return too_large(all, message->body.origin, err);
    slab_attribute item = {};
    h5_attribute_parts parts;
    slab_status status = split_message(all->file, message, scratch, &parts, err);
    if (status == SLAB_OK)
        status = read_value(all, &parts, &item, err);
    if (slab_is_transient(status))
        return status;

    char substitute[48];
    if (!parts.name)
        snprintf(substitute, sizeof substitute, "(at offset %" PRIu64 ")", message->body.origin);
    item.name = slab_arena_text(all->arena, parts.name ? parts.name : substitute);
    item.error_kind = status;
    if (status != SLAB_OK)
        item.error = slab_arena_text(all->arena, err->message);
    if (!item.name || (status != SLAB_OK && !item.error) ||
        !slab_array_reserve(&all->items, &all->capacity, all->count, sizeof item))
        return slab_no_memory(err);
    all->items[all->count++] = item;
    return SLAB_OK;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const slab_attribute *)a)->name, ((const slab_attribute *)b)->name);
}

/* Sorts them. A name that a damaged object repeats appears once, as an error. */
static slab_status publish(collector *all, slab_attributes *attributes, slab_error *err)
{
    if (all->count == 0)
        return SLAB_OK;
    qsort(all->items, all->count, sizeof *all->items, by_name);
    size_t kept = 1;
    for (size_t i = 1; i < all->count; i++) {
        if (by_name(&all->items[kept - 1], &all->items[i]) == 0) {
            all->items[kept - 1].error = "the object has several attributes of this name";
            all->items[kept - 1].error_kind = SLAB_CORRUPT;
        } else {
            all->items[kept++] = all->items[i];
        }
    }
    attributes->count = kept;
    attributes->foreign = all->foreign;
    attributes->items = slab_arena_copy(all->arena, all->items, kept * sizeof *all->items);
    return attributes->items ? SLAB_OK : slab_no_memory(err);
}

slab_status h5_attributes_read(slab_session *session, slab_file *file, const h5_header *header,
                               const slab_attributes **out, slab_error *err)
{
    slab_attributes *attributes = slab_shared_new(sizeof *attributes);
    if (!attributes)
        return slab_no_memory(err);
    collector all = {.session = session, .file = file, .arena = slab_shared_arena(attributes)};
    h5_message_walk walk = {session, file, H5_ATTRIBUTE_MESSAGE, NULL, collect, &all};
    slab_status status = h5_messages_walk(header, &walk, err);
    if (status == SLAB_OK)
        status = publish(&all, attributes, err);
    free(all.items);
    return h5_deliver(status, attributes, (void **)out);
}
